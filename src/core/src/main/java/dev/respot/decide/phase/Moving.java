package dev.respot.decide.phase;

import dev.respot.checkpoint.Findings;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.MoveTiming;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.Progress;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;

/** It runs, while better machines come and wait for its next checkpoint: see {@link MoveTiming}. */
record Moving(TaskRecord record, Attempt attempt, Launch launch) implements Live {
  @Override
  public boolean needsSurvey(Observation seen, Timings timings) {
    return Supervision.isSurveyDue(this, timings.poll(), seen, timings);
  }

  @Override
  public TaskRecord step(Pass pass) {
    Findings findings = pass.seen().findings();
    boolean hasSaved =
        findings != null && Progress.isAhead(findings.resume(), record.progress().latest());
    TaskRecord watched = Supervision.watch(record, attempt, pass);
    return Phase.of(watched) instanceof Moving still ? still.proceed(hasSaved, pass) : watched;
  }

  private TaskRecord proceed(boolean hasSaved, Pass pass) {
    Observation seen = pass.seen();
    Timings timings = pass.timings();
    if (attempt.troubleSince() == null
        && Arrival.isUp(record, launch, seen)
        && (hasSaved || MoveTiming.isLastChance(record, launch, pass.now(), timings))) {
      String where = launch.placement().capacity().words() + " in " + launch.placement().zone();
      return Supervision.end(
          record,
          attempt,
          Termination.of(Reason.MOVED, pass.now(), "moved to " + where),
          pass.now());
    }
    TaskRecord reviewed = Arrival.review(record, launch, pass);
    return reviewed.next() != null && MoveTiming.isOff(record, launch, seen, timings)
        ? Cleanup.withdraw(record, seen)
            .withSearch(record.search().withRetryAt(pass.now().plus(timings.surveyEvery())))
        : reviewed;
  }
}
