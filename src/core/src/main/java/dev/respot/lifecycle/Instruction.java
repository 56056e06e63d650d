package dev.respot.lifecycle;

import dev.respot.cloud.Since;
import dev.respot.lifecycle.Command.Request;
import dev.respot.task.TaskSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a command to a pipeline does to one task.
 *
 * @param request for a submit, its basis is the uid of the task that it replaces, or empty
 * @param spec for a submit; it has been admitted
 * @param gate for a submit
 */
public record Instruction(@Since(2) Request request, @Nullable TaskSpec spec, @Nullable Gate gate) {
  /** Some that are applied side by side. */
  public record Batch(List<Instruction> instructions) {}
}
