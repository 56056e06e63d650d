package dev.respot.decide.phase;

import dev.respot.record.TaskRecord;
import java.time.Instant;

/** Paused or finished. It holds no machine but those that clean-up is removing or keeping. */
record Resting(TaskRecord record) implements Phase {
  @Override
  public TaskRecord step(DecisionContext context) {
    return record;
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return record.slot() != null && record.releasing().stream().allMatch(each -> each.isKept(now));
  }
}
