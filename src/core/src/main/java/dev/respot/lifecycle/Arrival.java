package dev.respot.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.Durations;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.MachineSpec;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;

/** The stage that follows requested units until they are refused, or begin an attempt. */
final class Arrival {
  private Arrival() {}

  /** The next attempt could begin, given a survey of the checkpoints. */
  static boolean isReady(TaskRecord record, Observation seen) {
    return record.attempt() == null
        && record.wantsToRun()
        && !record.budgets().isBackingOff(seen.now())
        && isUp(record, seen);
  }

  static boolean isUp(TaskRecord record, Observation seen) {
    Launch next = record.next();
    return next != null
        && next.isWhole()
        && next.units().stream()
            .allMatch(unit -> seen.of(unit).is(Presence.UP) && !Cleanup.isAbandoned(record, unit));
  }

  /**
   * Reviews the launch.
   *
   * @param ready whether {@link #isReady} held before this pass changed anything, so that the
   *     findings were taken for this purpose
   */
  static TaskRecord review(TaskRecord record, Observation seen, boolean ready, Timings timings) {
    Launch next = record.next();
    if (next == null) {
      return record;
    } else if (!record.wantsToRun()) {
      return Cleanup.withdraw(record, seen);
    }
    Launch launch = next.withUnits(next.units().stream().map(seen::withEvidence).toList());
    if (launch.heldSince() != null) {
      record = Survivors.review(record, launch, seen, timings);
    } else {
      Optional<Refusal> refusal = refusal(record.spec(), launch, seen, timings);
      if (refusal.isPresent()) {
        return refused(
            Cleanup.withdraw(record, seen), launch.placement(), refusal.get(), seen.now());
      }
      boolean isOff = Moving.isUnderWay(record) && Moving.isOff(record, launch, seen, timings);
      record =
          isOff
              ? Cleanup.withdraw(Moving.charged(record, seen.now()), seen)
                  .withSearch(record.search().withRetryAt(seen.now().plus(timings.surveyEvery())))
              : record.withNext(launch);
    }
    return record.next() == null ? record : admit(record, record.next(), seen, ready);
  }

  private static TaskRecord admit(
      TaskRecord record, Launch launch, Observation seen, boolean ready) {
    Attempt attempt = record.attempt();
    if (attempt != null) {
      return attempt.end() == null && Survivors.isHolding(record) && isUp(record, seen)
          ? Survivors.rejoin(record, attempt, arrived(launch, seen), seen)
          : record;
    } else if (launch.units().stream().anyMatch(unit -> seen.of(unit).showsLossOf(unit))) {
      // Lost while booting: an attempt all the same, so that its reason is recorded and charged.
      return begin(record, Attempt.begin(record.attempts() + 1, arrived(launch, seen), seen.now()));
    } else if (!ready || !seen.isSurveyed()) {
      return record;
    } else if (launch.isBorrowed()) {
      return follow(
          record,
          arrived(launch, seen),
          requireNonNullElse(seen.findings(), Findings.NONE),
          seen.now());
    }
    Optional<String> objection = ResumeObjection.objection(record, seen);
    return objection.isPresent()
        ? Cleanup.withdraw(
            ResumeObjection.told(record, seen).comingTo(TaskState.PAUSED, objection.get()), seen)
        : order(record, arrived(launch, seen), requireNonNull(seen.findings()), seen.now());
  }

  private static Optional<Refusal> refusal(
      TaskSpec spec, Launch launch, Observation seen, Timings timings) {
    Duration limit = Queueing.limit(spec, launch.placement().capacity(), timings);
    Optional<Refusal> told =
        launch.units().stream()
            .map(unit -> seen.of(unit).refusal())
            .filter(Objects::nonNull)
            .findFirst();
    boolean overdue =
        launch.units().stream()
            .map(seen::of)
            .filter(unit -> unit.is(Presence.PENDING) || unit.is(Presence.UNOBSERVABLE))
            .anyMatch(
                unit ->
                    seen.isPast(
                        launch.requestedAt(),
                        limit.plus(unit.granted() ? timings.bootLimit() : Duration.ZERO)));
    if (told.isPresent() || !overdue) {
      return told;
    }
    String detail =
        "the machines did not come in %s; a request that lacks quota can wait in silence too"
            .formatted(Durations.format(limit));
    return Optional.of(Refusal.inZone(Reason.NO_CAPACITY, detail));
  }

  /** A refusal of something optional says nothing of the zone, which is asked again without it. */
  private static TaskRecord refused(
      TaskRecord record, Placement placement, Refusal refusal, Instant now) {
    MachineSpec.Concession concession =
        record.spec().machine().concede(refusal.detail()).orElse(null);
    if (concession == null) {
      return tellRefusal(record, placement, refusal, now)
          .withSearch(record.search().refusedAt(placement, refusal));
    }
    return tellRefusal(record, placement, refusal, now)
        .withSpec(record.spec().withMachine(concession.machine()))
        .tell(Kind.SETTING_DROPPED, now, concession.loss());
  }

  static TaskRecord tellRefusal(
      TaskRecord record, Placement placement, Refusal refusal, Instant now) {
    String message =
        "%s refused %s capacity: %s (%s)."
            .formatted(
                placement.zone(), placement.capacity().words(), refusal.reason(), refusal.detail());
    return record.tell(
        Kind.LAUNCH_REFUSED,
        now,
        message,
        change -> change.withPlacement(placement).withRefusal(refusal));
  }

  private static Launch arrived(Launch launch, Observation seen) {
    return launch.withUnits(
        launch.units().stream().map(unit -> arrived(unit, seen.of(unit))).toList());
  }

  private static Unit arrived(Unit unit, Sighting sighting) {
    Unit known =
        unit.settled() || !sighting.showsRequest()
            ? unit
            : unit.withSettled(true).withMachineId(sighting.machineId());
    // A survivor of a loss at boot was settled before it had its hosts.
    return sighting.is(Presence.UP) ? known.withAddresses(sighting.addresses()) : known;
  }

  private static TaskRecord order(
      TaskRecord record, Launch launch, Findings findings, Instant now) {
    ResumePoint resume = findings.resume();
    CheckpointSpec checkpoints = record.spec().checkpoints();
    Attempt attempt =
        Attempt.begin(record.attempts() + 1, launch, now).withOrdered(true).withResume(resume);
    record = begin(record, attempt).withProgress(record.progress().followed(findings, now));
    boolean isFreshStart =
        record.progress().choice().isFresh() && record.budgets().usage().total().isZero();
    // A trainer may keep its state in files that respot does not take for a save.
    String unresumed =
        findings.folder().isEmpty()
            ? "starts from the beginning"
            : "gets its folder back without a checkpoint";
    if (resume == null && !findings.rejected().isEmpty() && !isFreshStart) {
      String warning =
          "No checkpoint is whole, so attempt %d %s. Refused %s."
              .formatted(attempt.number(), unresumed, Words.refusal(findings.rejected().get(0)));
      record = record.tell(Kind.STARTING_OVER, now, warning);
    } else if (resume == null
        && checkpoints != null
        && record.budgets().usage().total().compareTo(Duration.ZERO) > 0) {
      String warning =
          "No checkpoint was recognised under %s, so attempt %d starts from the beginning."
              .formatted(checkpoints.uri(), attempt.number());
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
    return record
        .withNext(null)
        .withAttempt(
            attempt.withChangedRegion(last != null && !last.region().equals(zone.region())))
        .withAttempts(attempt.number())
        .withSearch(record.search().found().withLastZone(zone));
  }
}
