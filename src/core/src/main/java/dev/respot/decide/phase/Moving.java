package dev.respot.decide.phase;

import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.MoveTiming;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Launch;
import dev.respot.record.Progress;
import dev.respot.record.TaskRecord;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;

/**
 * It runs, while better machines come and wait until it can stop with no loss: see {@link
 * MoveTiming}.
 */
record Moving(TaskRecord record, Attempt attempt, Launch launch) implements Live {
  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return Supervision.isScanDue(this, timings.poll(), seen, timings);
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    ScanResult scanResult = context.seen().scanResult();
    boolean hasSaved =
        scanResult != null && Progress.isAhead(scanResult.resume(), record.progress().latest());
    TaskRecord watched = Supervision.watch(record, attempt, context);
    return Phase.of(watched) instanceof Moving still ? still.proceed(hasSaved, context) : watched;
  }

  private TaskRecord proceed(boolean hasSaved, DecisionContext context) {
    Observation seen = context.seen();
    Timings timings = context.timings();
    if (attempt.troubleSince() == null
        && LaunchTracker.isUp(record, launch, seen)
        && (hasSaved
            || attempt.savesOnRequest()
            || MoveTiming.isLastChance(record, launch, context.now(), timings))) {
      String where = launch.placement().capacity().words() + " in " + launch.placement().zone();
      return Supervision.end(
          record,
          attempt,
          Termination.of(Reason.MOVED, context.now(), "moved to " + where),
          context.now());
    }
    TaskRecord reviewed = LaunchTracker.review(record, launch, context);
    return reviewed.next() != null && MoveTiming.isOff(record, launch, seen, timings)
        ? Cleanup.withdraw(record, seen)
            .withSearch(record.search().withRetryAt(context.now().plus(timings.scanEvery())))
        : reviewed;
  }
}
