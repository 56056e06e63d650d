package dev.respot.record;

import dev.respot.task.TaskId;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a task must wait for before it asks for machines: other tasks, and a slot in its pipeline.
 *
 * @param after by uid, so that an earlier or later task of the same name does not count
 * @param passed how many of those, from the first, are known to have succeeded
 * @param waiting what it last asked to be woken for
 * @param open it may ask for machines
 */
@RecordBuilder
public record Gate(
    List<TaskId> after,
    int passed,
    @Nullable Membership pipeline,
    @Nullable Wait waiting,
    boolean open)
    implements GateBuilder.With {

  /**
   * A task's part in a pipeline.
   *
   * @param order lower goes first when tasks wait for a slot
   * @param digests of its settings and code, by the words for each part
   * @param inputs the digest of what its inputs in buckets held when it was let through
   */
  @RecordBuilder
  public record Membership(
      String name, long order, Map<String, String> digests, @Nullable String inputs)
      implements GateMembershipBuilder.With {}

  /** For that task to succeed, or else for a slot in that pipeline. */
  public record Wait(@Nullable TaskId task, @Nullable String pipeline, long order) {}

  public static Gate closed(List<TaskId> after, @Nullable Membership pipeline) {
    return new Gate(after, 0, pipeline, null, false);
  }

  /** Those not yet known to have succeeded. */
  public List<TaskId> ahead() {
    return after.subList(passed, after.size());
  }

  public boolean isIn(String name) {
    return pipeline != null && pipeline.name().equals(name);
  }
}
