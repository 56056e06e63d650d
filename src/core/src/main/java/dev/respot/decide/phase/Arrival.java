package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.Results;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.Zone;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.ElasticRecovery;
import dev.respot.decide.policy.Refusals;
import dev.respot.decide.policy.ResumeObjection;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.lifecycle.Effort;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.Words;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;

/** Follows requested units until they are refused, or begin an attempt. */
public final class Arrival {
  private Arrival() {}

  public static boolean isUp(TaskRecord record, Launch launch, Observation seen) {
    return launch.isWhole()
        && launch.units().stream()
            .allMatch(unit -> seen.of(unit).is(Presence.UP) && !Cleanup.isAbandoned(record, unit));
  }

  /** The record with what is left of its launch. */
  static TaskRecord review(TaskRecord record, Launch launch, Pass pass) {
    Observation seen = pass.seen();
    Launch known = launch.withUnits(launch.units().stream().map(seen::withEvidence).toList());
    return launch.isHeld()
        ? ElasticRecovery.review(record, known, seen, pass.timings())
        : Refusals.withdrawn(record, known, seen, pass.timings())
            .orElseGet(() -> record.withNext(known));
  }

  /** Lost while booting: an attempt all the same, so that its reason is recorded and charged. */
  static TaskRecord beginLost(TaskRecord record, Launch launch, Observation seen) {
    return begin(record, Attempt.begin(record.attempts() + 1, arrived(launch, seen), seen.now()));
  }

  /** Takes a launch that is up, and an observation with a survey. */
  static TaskRecord begin(TaskRecord record, Launch launch, Observation seen) {
    if (launch.isBorrowed()) {
      return follow(
          record,
          arrived(launch, seen),
          requireNonNullElse(seen.findings(), Findings.NONE),
          seen.now());
    }
    return ResumeObjection.objection(record, seen)
        .map(why -> ResumeObjection.told(record, seen).comingTo(TaskState.PAUSED, why))
        .orElseGet(
            () ->
                order(record, arrived(launch, seen), requireNonNull(seen.findings()), seen.now()));
  }

  public static Launch arrived(Launch launch, Observation seen) {
    return launch.withUnits(
        launch.units().stream().map(unit -> arrived(unit, seen.of(unit))).toList());
  }

  private static Unit arrived(Unit unit, Sighting sighting) {
    Unit known =
        unit.settled() || !sighting.showsRequest()
            ? unit
            : unit.withSettled(true).withMachineId(sighting.machineId());
    // A survivor of a loss at boot was settled before it had its hosts.
    return sighting.is(Presence.UP) ? known.withHostsOf(sighting) : known;
  }

  private static TaskRecord order(
      TaskRecord record, Launch launch, Findings findings, Instant now) {
    ResumePoint resume = findings.resume();
    CheckpointSpec checkpoints = record.spec().checkpoints();
    Attempt attempt =
        Attempt.begin(record.attempts() + 1, launch, now).withOrdered(true).withResume(resume);
    record = begin(record.withProgress(record.progress().followed(findings, now)), attempt);
    boolean isFreshStart =
        record.progress().choice().isFresh() && record.budgets().usage().total().isZero();
    // A trainer may keep its state in files that respot does not take for a save.
    boolean hasFolder = findings.folder().stream().anyMatch(entry -> entry.role() != Role.LEFT_OUT);
    String unresumed =
        hasFolder ? "gets its folder back without a checkpoint" : "starts from the beginning";
    boolean hasRun = record.budgets().usage().total().compareTo(Duration.ZERO) > 0;
    // A job that finds its results again loses nothing for want of a checkpoint.
    boolean losesWork =
        resume == null && !(hasFolder && findings.results().isAheadOf(Results.NONE));
    if (losesWork && checkpoints != null && checkpoints.isAutomatic()) {
      String warning =
          "Attempt %d starts again on a clean folder, since no proven checkpoint was saved. %s"
              .formatted(attempt.number(), Words.RESTORE_ANYTHING);
      record = hasRun ? record.tell(Kind.STARTING_OVER, now, warning) : record;
    } else if (losesWork && !findings.rejected().isEmpty() && !isFreshStart) {
      String warning =
          "No checkpoint is whole, so attempt %d %s. Refused %s."
              .formatted(attempt.number(), unresumed, Words.refusal(findings.rejected().get(0)));
      record = record.tell(Kind.STARTING_OVER, now, warning);
    } else if (losesWork && checkpoints != null && hasRun) {
      String warning =
          "No checkpoint was recognised under %s, so attempt %d %s."
              .formatted(checkpoints.uri(), attempt.number(), unresumed);
      record = record.tell(Kind.STARTING_OVER, now, warning);
    }
    String from = resume == null ? unresumed : "is given " + Words.checkpoint(resume);
    return record.tell(
        Kind.ATTEMPT_BEGAN,
        now,
        "Attempt %d has its machines in %s, and %s."
            .formatted(attempt.number(), launch.placement().zone(), from),
        change -> change.withPlacement(launch.placement()));
  }

  /** A borrowed machine has begun its own work by the time it is seen to be up. */
  private static TaskRecord follow(
      TaskRecord record, Launch launch, Findings findings, Instant now) {
    Attempt attempt =
        Attempt.begin(record.attempts() + 1, launch, now)
            .withStartedAt(now)
            .withResume(findings.resume());
    String message =
        "Attempt %d: %s is running.".formatted(attempt.number(), launch.units().get(0).name());
    return begin(record, attempt)
        .withProgress(record.progress().surveyed(findings, now))
        .tell(Kind.RUNNING, now, message);
  }

  private static TaskRecord begin(TaskRecord record, Attempt attempt) {
    Zone zone = attempt.launch().placement().zone();
    Zone last = record.search().lastZone();
    Effort effort = record.progress().effort().at(attempt.launch().offer().speed());
    return record
        .withNext(null)
        .withProgress(record.progress().withEffort(effort))
        .withAttempt(
            attempt.withChangedRegion(last != null && !last.region().equals(zone.region())))
        .withAttempts(attempt.number())
        .withSearch(record.search().found().withLastZone(zone));
  }
}
