package dev.respot.decide.phase;

import dev.respot.decide.policy.ElasticRecovery;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;

/** An elastic task runs on while a lost unit is replaced, within {@code elastic.waitLimit}. */
record Repairing(TaskRecord record, Attempt attempt, Launch launch) implements Live {
  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return Supervision.isScanDue(this, timings.scanEvery(), seen, timings);
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    TaskRecord watched = Supervision.watch(record, attempt, context);
    if (!(Phase.of(watched) instanceof Repairing still)) {
      return watched;
    }
    TaskRecord reviewed = LaunchTracker.review(watched, still.launch, context);
    Launch next = reviewed.next();
    return next != null && LaunchTracker.isUp(reviewed, next, context.seen())
        ? ElasticRecovery.rejoin(
            reviewed, still.attempt, LaunchTracker.arrived(next, context.seen()), context.seen())
        : reviewed;
  }

  @Override
  public TaskRecord request(DecisionContext context) {
    return Launcher.launch(record, context);
  }
}
