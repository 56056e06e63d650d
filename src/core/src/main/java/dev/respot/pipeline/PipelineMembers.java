package dev.respot.pipeline;

import dev.respot.pipeline.file.Pipeline;
import dev.respot.task.TaskId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's tasks as of one submit. It is written once.
 *
 * @param members each comes after all that it waits for
 * @param removed unfinished tasks that the file no longer has, and that this submit cancelled
 * @param kept unfinished tasks that it left as they were, though they had changed
 */
public record PipelineMembers(
    List<Member> members, List<String> removed, @Nullable List<String> kept) {
  /**
   * One task.
   *
   * @param why this submit ran it; null if it left the task as it was
   */
  public record Member(TaskId id, Pipeline.Cell cell, @Nullable String why) {}
}
