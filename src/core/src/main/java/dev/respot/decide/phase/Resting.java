package dev.respot.decide.phase;

import dev.respot.lifecycle.TaskRecord;

/** Paused or finished. It holds no machine but those that clean-up is removing or keeping. */
record Resting(TaskRecord record) implements Phase {
  @Override
  public TaskRecord step(Pass pass) {
    return record;
  }
}
