package dev.respot.lifecycle;

import dev.respot.task.TaskSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whom a unit is requested for. A repeated request must not change, though the task may have. */
public record Requester(
    @Nullable String serviceAccount,
    Map<String, String> labels,
    boolean needsDocker,
    String reportKey) {
  public static Requester of(TaskRecord record) {
    TaskSpec spec = record.spec();
    return new Requester(
        spec.serviceAccount(), spec.labels(), spec.program().image() != null, record.reportKey());
  }
}
