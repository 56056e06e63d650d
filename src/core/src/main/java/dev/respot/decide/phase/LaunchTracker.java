package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.scan.Results;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.ElasticRecovery;
import dev.respot.decide.policy.Refusals;
import dev.respot.decide.policy.ResumeObjection;
import dev.respot.machine.Zone;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Change.Kind;
import dev.respot.record.Launch;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkDone;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;

/** Follows requested units until they are refused, or begin an attempt. */
public final class LaunchTracker {
  /** So that a wait in a queue does not save the record at every look. */
  private static final Duration QUEUE_NOTED_EVERY = Duration.ofMinutes(1);

  private LaunchTracker() {}

  public static boolean isUp(TaskRecord record, Launch launch, Observation seen) {
    return launch.isWhole()
        && launch.units().stream()
            .allMatch(unit -> seen.of(unit).is(Presence.UP) && !Cleanup.isAbandoned(record, unit));
  }

  /** The record with what is left of its launch. */
  static TaskRecord review(TaskRecord record, Launch launch, DecisionContext context) {
    Observation seen = context.seen();
    Launch known = launch.withUnits(launch.units().stream().map(seen::withEvidence).toList());
    if (seen.isPast(launch.billedFrom(), QUEUE_NOTED_EVERY)
        && launch.units().stream().allMatch(unit -> isQueued(seen.of(unit)))) {
      known = known.withPaidSince(seen.now());
    }
    Launch noted = known;
    return launch.isHeld()
        ? ElasticRecovery.review(record, known, seen, context.timings())
        : Refusals.withdrawn(record, known, seen, context.timings())
            .orElseGet(() -> record.withNext(noted));
  }

  private static boolean isQueued(UnitStatus status) {
    return status.is(Presence.PENDING)
        ? !status.granted()
        : status.is(Presence.ABSENT) && !status.showsRequest();
  }

  /** Lost while booting: an attempt all the same, so that its reason is recorded and charged. */
  static TaskRecord beginLost(TaskRecord record, Launch launch, Observation seen) {
    return begin(record, Attempt.begin(record.attempts() + 1, arrived(launch, seen), seen.now()));
  }

  /** Takes a launch that is up, and an observation with a scan. */
  static TaskRecord begin(TaskRecord record, Launch launch, Observation seen) {
    if (launch.isBorrowed()) {
      return follow(
          record,
          arrived(launch, seen),
          requireNonNullElse(seen.scanResult(), ScanResult.NONE),
          seen.now());
    }
    return ResumeObjection.objection(record, seen)
        .map(why -> ResumeObjection.acknowledged(record, seen).comingTo(TaskState.PAUSED, why))
        .orElseGet(
            () ->
                order(
                    record, arrived(launch, seen), requireNonNull(seen.scanResult()), seen.now()));
  }

  public static Launch arrived(Launch launch, Observation seen) {
    return launch.withUnits(
        launch.units().stream().map(unit -> arrived(unit, seen.of(unit))).toList());
  }

  private static Unit arrived(Unit unit, UnitStatus unitStatus) {
    Unit known =
        unit.settled() || !unitStatus.showsRequest()
            ? unit
            : unit.withSettled(true).withMachineId(unitStatus.machineId());
    // A survivor of a loss at boot was settled before it had its hosts.
    return unitStatus.is(Presence.UP) ? known.withHostsOf(unitStatus) : known;
  }

  private static TaskRecord order(
      TaskRecord record, Launch launch, ScanResult scanResult, Instant now) {
    ResumePoint resume = scanResult.resume();
    CheckpointSpec checkpoints = record.spec().checkpoints();
    Attempt attempt =
        Attempt.begin(record.attempts() + 1, launch, now).withOrdered(true).withResume(resume);
    record = begin(record.withProgress(record.progress().followed(scanResult, now)), attempt);
    boolean isFreshStart =
        record.progress().choice().isFresh() && record.budgets().usage().total().isZero();
    // A trainer may keep its state in files that respot does not take for a save.
    boolean hasFolder =
        scanResult.folder().stream().anyMatch(entry -> entry.role() != Role.LEFT_OUT);
    String unresumed =
        hasFolder ? "gets its folder back without a checkpoint" : "starts from the beginning";
    boolean hasRun = record.budgets().usage().total().compareTo(Duration.ZERO) > 0;
    // A job that finds its results again loses nothing for want of a checkpoint.
    boolean losesWork =
        resume == null && !(hasFolder && scanResult.results().isAheadOf(Results.NONE));
    if (losesWork && checkpoints != null && checkpoints.isAutomatic()) {
      String warning =
          "Attempt %d starts again on a clean folder, since no proven checkpoint was saved. %s"
              .formatted(attempt.number(), Phrases.RESTORE_ANYTHING);
      record = hasRun ? record.emit(Kind.STARTING_OVER, now, warning) : record;
    } else if (losesWork && !scanResult.rejected().isEmpty() && !isFreshStart) {
      String warning =
          "No checkpoint is whole, so attempt %d %s. Refused %s."
              .formatted(
                  attempt.number(), unresumed, Phrases.refusal(scanResult.rejected().get(0)));
      record = record.emit(Kind.STARTING_OVER, now, warning);
    } else if (losesWork && checkpoints != null && hasRun) {
      String warning =
          "No checkpoint was recognised under %s, so attempt %d %s."
              .formatted(checkpoints.uri(), attempt.number(), unresumed);
      record = record.emit(Kind.STARTING_OVER, now, warning);
    }
    String from = resume == null ? unresumed : "is given " + Phrases.checkpoint(resume);
    return record.emit(
        Kind.ATTEMPT_BEGAN,
        now,
        "Attempt %d has its machines in %s, and %s."
            .formatted(attempt.number(), launch.placement().zone(), from),
        change -> change.withPlacement(launch.placement()));
  }

  /** A borrowed machine has begun its own work by the time it is seen to be up. */
  private static TaskRecord follow(
      TaskRecord record, Launch launch, ScanResult scanResult, Instant now) {
    Attempt attempt =
        Attempt.begin(record.attempts() + 1, launch, now)
            .withStartedAt(now)
            .withResume(scanResult.resume());
    String message =
        "Attempt %d: %s is running.".formatted(attempt.number(), launch.units().get(0).name());
    return begin(record, attempt)
        .withProgress(record.progress().scanned(scanResult, now))
        .emit(Kind.RUNNING, now, message);
  }

  private static TaskRecord begin(TaskRecord record, Attempt attempt) {
    Zone zone = attempt.launch().placement().zone();
    Zone last = record.search().lastZone();
    WorkDone workDone = record.progress().workDone().at(attempt.launch().offer().speed());
    return record
        .withNext(null)
        .withProgress(record.progress().withWorkDone(workDone))
        .withAttempt(
            attempt.withChangedRegion(last != null && !last.region().equals(zone.region())))
        .withAttempts(attempt.number())
        .withSearch(record.search().found().withLastZone(zone));
  }
}
