package dev.respot.pipeline;

import dev.respot.command.Command;
import dev.respot.command.Command.Request;
import dev.respot.record.Gate;
import dev.respot.record.Successor;
import dev.respot.task.TaskSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a command to a pipeline does to one task.
 *
 * @param request for a submit, its basis is the uid of the task that it replaces, or empty
 * @param spec for a submit; it has been admitted
 * @param gate for a submit
 * @param thenCancel the pipeline was cancelled before this was applied
 * @param successor if given, the task of the basis only gets this, and nothing is replaced yet
 */
public record Instruction(
    Request request,
    @Nullable TaskSpec spec,
    @Nullable Gate gate,
    boolean thenCancel,
    @Nullable Successor successor) {
  public Instruction cancelling() {
    return new Instruction(request, spec, gate, true, successor);
  }

  public boolean starts() {
    return request.verb() == Command.Verb.SUBMIT || request.verb() == Command.Verb.RESUME;
  }

  /** Some that are applied side by side. */
  public record Batch(List<Instruction> instructions) {}
}
