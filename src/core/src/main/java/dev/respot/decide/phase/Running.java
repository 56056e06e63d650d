package dev.respot.decide.phase;

import dev.respot.decide.policy.MoveTiming;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import java.time.Instant;

/** Its command runs. A preemption is noticed here, by {@link Supervision}. */
record Running(TaskRecord record, Attempt attempt) implements Live {
  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return Supervision.isScanDue(this, timings.scanEvery(), seen, timings);
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    return Supervision.watch(record, attempt, context);
  }

  @Override
  public TaskRecord request(DecisionContext context) {
    return MoveTiming.mayMove(record, attempt) && attempt.troubleSince() == null
        ? Launcher.move(record, context)
        : record;
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return !record.wantsToRun();
  }
}
