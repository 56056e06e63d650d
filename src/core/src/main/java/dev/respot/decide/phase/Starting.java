package dev.respot.decide.phase;

import static java.util.Objects.requireNonNullElse;

import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import java.time.Instant;

/** Its machines have their orders. The boot and the setup each have a time limit. */
record Starting(TaskRecord record, Attempt attempt) implements Live {
  @Override
  public TaskRecord step(DecisionContext context) {
    return Supervision.watch(record, attempt, context);
  }

  @Override
  public Instant unsettledSince() {
    return requireNonNullElse(attempt.troubleSince(), attempt.beganAt());
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return !record.wantsToRun();
  }
}
