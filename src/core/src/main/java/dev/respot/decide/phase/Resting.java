package dev.respot.decide.phase;

import dev.respot.lifecycle.TaskRecord;
import java.time.Instant;

/** Paused or finished. It holds no machine but those that clean-up is removing or keeping. */
record Resting(TaskRecord record) implements Phase {
  @Override
  public TaskRecord step(Pass pass) {
    return record;
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return record.slot() != null && record.releasing().stream().allMatch(each -> each.isKept(now));
  }
}
