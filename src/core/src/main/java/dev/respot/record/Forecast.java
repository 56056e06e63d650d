package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.ResumePoint;
import dev.respot.deployment.Timings;
import dev.respot.task.CostSpec;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * How much work a task has left, in the time of its latest machines.
 *
 * @param fromCheckpoint if it were to start again now
 * @param fromHere if its machines last
 * @param atRisk the most that a preemption would undo
 */
public record Forecast(Duration fromCheckpoint, Duration fromHere, Duration atRisk) {
  /** A task that has outrun its estimate is not done until it says so. */
  private static final Duration LEAST_LEFT = Duration.ofSeconds(1);

  /** Empty until the work is given or learned. */
  public static Optional<Forecast> of(TaskRecord record, Instant now) {
    CostSpec costSpec = record.spec().costSpec();
    WorkDone workDone = record.progress().workDone();
    ResumePoint latest = record.progress().latest();
    Attempt attempt = record.attempt();
    Instant startedAt =
        attempt == null || attempt.end() != null
            ? now
            : requireNonNullElse(attempt.startedAt(), now);
    Duration unsavedAtMost = WorkDone.span(startedAt, workDone.leastTo(), now);
    Duration left;
    Duration unsaved;
    if (costSpec.steps() != null
        && workDone.steps() > 0
        && latest != null
        && latest.step() != null) {
      left =
          Duration.ofMillis(
              Math.round(
                  (double) workDone.most().toMillis()
                      / workDone.steps()
                      * (costSpec.steps() - latest.step())));
      unsaved = WorkDone.span(startedAt, workDone.mostTo(), now);
    } else if (costSpec.work() != null) {
      left = workDone.timeFor(costSpec.work()).minus(workDone.least());
      unsaved = unsavedAtMost;
    } else {
      return Optional.empty();
    }
    Duration atRisk =
        Collections.max(List.of(unsavedAtMost, workDone.interval().orElse(Duration.ZERO)));
    return Optional.of(new Forecast(atLeastSome(left), atLeastSome(left.minus(unsaved)), atRisk));
  }

  /** When the task should end if nothing more goes wrong. */
  public static Optional<Instant> finish(TaskRecord record, Instant now, Timings timings) {
    Duration wait =
        record.state() == TaskState.RUNNING ? Duration.ZERO : changeover(record, timings);
    return of(record, now)
        .filter(any -> record.wantsToRun())
        .map(left -> now.plus(wait).plus(left.fromHere()));
  }

  public static Duration changeover(TaskRecord record, Timings timings) {
    return requireNonNullElse(record.spec().costSpec().changeover(), timings.changeover());
  }

  private static Duration atLeastSome(Duration left) {
    return Collections.max(List.of(left, LEAST_LEFT));
  }
}
