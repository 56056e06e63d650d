package dev.respot.view;

import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.util.List;

/** Follows one task's changes, each once and in order. */
public final class ChangeFeed {
  private final TaskQueries tasks;
  private final TaskId task;
  private long seen;

  public ChangeFeed(TaskQueries tasks, TaskId task, long seen) {
    this.tasks = tasks;
    this.task = task;
    this.seen = seen;
  }

  /** What has happened since the last call, up to this record. */
  public List<Change> upTo(TaskRecord record) {
    if (!record.id().equals(task) || record.changes() <= seen) {
      return List.of();
    }
    List<Change> changes = tasks.historyAfter(record, seen).changes();
    seen = record.changes();
    return changes;
  }
}
