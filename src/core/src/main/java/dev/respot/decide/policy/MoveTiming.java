package dev.respot.decide.policy;

import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.observation.Observation;
import dev.respot.placement.Placement;
import dev.respot.record.Attempt;
import dev.respot.record.Forecast;
import dev.respot.record.Launch;
import dev.respot.record.ResumeCheck;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * The timing of a planned move: the new machines are held first, and the old attempt ends just
 * after its next checkpoint, or at once if its trainer saves when asked.
 */
public final class MoveTiming {
  private MoveTiming() {}

  /**
   * Only a deadline moves a task that may not go on from where it stops. One that lists its zones
   * moves only to get back to Spot.
   */
  public static boolean mayMove(TaskRecord record, Attempt attempt) {
    TaskSpec spec = record.spec();
    boolean resumes = spec.canResume() || attempt.resumeCheck() == ResumeCheck.CONFIRMED;
    return spec.costSpec().hasDeadline()
        || ((attempt.savesOnRequest() || (resumes && record.progress().latest() != null))
            && (spec.regions() != null || spec.isPlanned() || record.hasLeftSpot()));
  }

  /** Both sets of machines are paid for while they wait, so a move to save money is timed. */
  public static boolean isTimely(
      TaskRecord record, Placement target, Instant now, Timings timings) {
    if (target.capacity() != Capacity.SPOT || savesOnRequest(record)) {
      return canHelp(record, now, timings);
    }
    Instant lastSave = record.progress().advancedAt();
    return lastSave != null
        && record
            .progress()
            .workDone()
            .interval()
            .filter(interval -> !now.plus(timings.scanEvery()).isBefore(lastSave.plus(interval)))
            .isPresent();
  }

  /** The new machines were lost, or the checkpoint that they waited for has not come. */
  public static boolean isOff(TaskRecord record, Launch launch, Observation seen, Timings timings) {
    Duration patience =
        record
            .progress()
            .workDone()
            .interval()
            .orElse(Duration.ZERO)
            .multipliedBy(2)
            .plus(timings.launchLimit());
    return launch.units().stream().anyMatch(unit -> seen.of(unit).showsLossOf(unit))
        || (launch.placement().capacity() == Capacity.SPOT
            ? seen.isPast(launch.requestedAt(), patience)
            : !canHelp(record, seen.now(), timings));
  }

  /** A safer machine is of use only if a checkpoint is coming, or there is time to do without. */
  private static boolean canHelp(TaskRecord record, Instant now, Timings timings) {
    Instant lastSave = record.progress().advancedAt();
    Instant deadline = record.spec().costSpec().deadline();
    boolean saves =
        lastSave != null
            && record
                .progress()
                .workDone()
                .interval()
                .filter(
                    interval ->
                        now.isBefore(
                            lastSave.plus(interval.multipliedBy(2)).plus(timings.scanEvery())))
                .isPresent();
    return saves
        || savesOnRequest(record)
        || deadline == null
        || finishFromCheckpoint(record, now, timings).filter(deadline::isBefore).isEmpty();
  }

  private static Optional<Instant> finishFromCheckpoint(
      TaskRecord record, Instant now, Timings timings) {
    return Forecast.of(record, now)
        .map(left -> now.plus(Forecast.changeover(record, timings)).plus(left.fromCheckpoint()));
  }

  /** Going back to the last checkpoint still meets the deadline now, and soon will not. */
  public static boolean isLastChance(
      TaskRecord record, Launch launch, Instant now, Timings timings) {
    Instant deadline = record.spec().costSpec().deadline();
    return deadline != null
        && launch.placement().capacity() != Capacity.SPOT
        && finishFromCheckpoint(record, now, timings)
            .filter(
                finish ->
                    !finish.isAfter(deadline) && finish.plus(timings.scanEvery()).isAfter(deadline))
            .isPresent();
  }

  private static boolean savesOnRequest(TaskRecord record) {
    return record.attempt() != null && record.attempt().savesOnRequest();
  }
}
