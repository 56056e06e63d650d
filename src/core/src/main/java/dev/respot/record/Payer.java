package dev.respot.record;

import dev.respot.task.TaskId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The run that a charge is for, with all that spending is grouped by. It outlives the task's
 * record.
 *
 * @param owner null for a task that nobody submitted, or that is older than owners
 */
public record Payer(
    TaskId task, @Nullable String owner, @Nullable String pipeline, Map<String, String> labels) {
  public static Payer of(TaskRecord record) {
    return new Payer(
        record.id(), record.owner(), record.pipelineName().orElse(null), record.spec().labels());
  }
}
