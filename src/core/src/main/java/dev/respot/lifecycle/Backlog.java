package dev.respot.lifecycle;

import dev.respot.task.TaskId;
import org.jspecify.annotations.Nullable;

/** A run of one task's changes that are in its history, and not yet on the topic. */
public record Backlog(TaskId task, long first, long last) {
  public static Backlog of(Change change) {
    return new Backlog(change.taskId(), change.sequence(), change.sequence());
  }

  public boolean holds(Change change) {
    return change.taskId().equals(task) && change.sequence() >= first && change.sequence() <= last;
  }

  public Backlog through(Backlog later) {
    return new Backlog(task, first, later.last);
  }

  /** What is left once the changes up to that one are published; null for nothing. */
  public @Nullable Backlog after(long sequence) {
    return sequence >= last ? null : new Backlog(task, Math.max(first, sequence + 1), last);
  }
}
