package dev.respot.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.cloud.Durations;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.placement.Placement;
import dev.respot.task.TaskState;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import dev.respot.termination.Report;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The stage that follows a live attempt until it has an end. */
final class Watching {
  private Watching() {}

  static TaskRecord watch(TaskRecord record, Observation seen, Timings timings) {
    Attempt attempt = record.attempt();
    if (attempt == null) {
      return record;
    }
    attempt = gatherEvidence(record, attempt, seen, timings);
    record = noteStart(record, attempt, seen);
    attempt = requireNonNull(record.attempt());
    if (attempt.end() != null) {
      return record;
    }
    boolean saved =
        seen.findings() != null
            && Progress.isAhead(seen.findings().resume(), record.progress().latest());
    if (seen.findings() != null) {
      record =
          record.withProgress(
              record.progress().surveyedDuring(attempt, seen.findings(), seen.now()));
    }
    Diagnosis diagnosis = new Diagnosis(attempt, seen, timings);
    Optional<Termination> end = diagnosis.verdict();
    Optional<Limits.Limit> limit =
        Limits.next(record, seen.now()).filter(it -> !it.reachedAt().isAfter(seen.now()));
    if (end.isPresent()) {
      Optional<TaskRecord> paused =
          limit.isPresent()
              ? Optional.empty()
              : Survivors.pause(record, attempt, end.get(), diagnosis);
      if (paused.isPresent()) {
        return paused.get();
      }
    } else if (limit.isPresent() && record.wantsToRun()) {
      end = Optional.of(Termination.of(Reason.TIME_LIMIT, seen.now(), limit.get().words()));
      if (limit.get().endsTask()) {
        record = record.comingTo(TaskState.FAILED, "Stopped, because " + limit.get().words() + ".");
      }
    } else {
      end = endedByRespot(record, attempt, seen, diagnosis);
      if (end.isEmpty() && !diagnosis.isTroubled()) {
        end = Moving.end(record, seen, saved, timings);
      }
    }
    if (end.isPresent()) {
      return end(
          Survivors.hold(record, attempt, end.get(), diagnosis), attempt, end.get(), seen.now());
    }
    Instant troubleSince = requireNonNullElse(attempt.troubleSince(), seen.now());
    return record.withAttempt(
        attempt.withTroubleSince(diagnosis.isTroubled() ? troubleSince : null));
  }

  /** What becomes of a unit once respot is removing it is no cause (rule 4). */
  private static Attempt gatherEvidence(
      TaskRecord record, Attempt attempt, Observation seen, Timings timings) {
    List<Unit> units =
        attempt.units().stream()
            .map(unit -> Cleanup.isAbandoned(record, unit) ? unit : seen.withEvidence(unit))
            .map(unit -> isDisproved(unit, seen, timings) ? unit.withCause(null) : unit)
            .toList();
    return attempt.withLaunch(attempt.launch().withUnits(units));
  }

  /** A machine that is still up long after its supposed end did not end: a stop can fail. */
  private static boolean isDisproved(Unit unit, Observation seen, Timings timings) {
    return unit.cause() != null
        && seen.of(unit).is(Presence.UP)
        && seen.isPast(unit.cause().at(), timings.stopGrace());
  }

  private static TaskRecord noteStart(TaskRecord record, Attempt attempt, Observation seen) {
    Optional<Instant> started =
        seen.reports().values().stream()
            .map(Report::startedAt)
            .filter(Objects::nonNull)
            .min(Comparator.naturalOrder());
    if (attempt.startedAt() != null || started.isEmpty()) {
      return record.withAttempt(attempt);
    }
    Placement placement = attempt.launch().placement();
    String message =
        "Attempt %d is running in %s on %s capacity."
            .formatted(attempt.number(), placement.zone(), placement.capacity().words());
    return record
        .withAttempt(attempt.withStartedAt(started.get()))
        .tell(Kind.RUNNING, seen.now(), message);
  }

  private static Optional<Termination> endedByRespot(
      TaskRecord record, Attempt attempt, Observation seen, Diagnosis diagnosis) {
    if (!record.wantsToRun()) {
      Reason reason = record.goal() == TaskState.CANCELLED ? Reason.CANCELLED : Reason.STOPPED;
      String evidence =
          reason == Reason.STOPPED && Witness.disregards(record, attempt)
              ? "paused, because the trainer started over"
              : Words.clause(record.goalWhy());
      return Optional.of(Termination.of(reason, seen.now(), evidence));
    }
    Duration setupLimit = record.spec().policy().setupLimit();
    for (Report report : seen.reports().values()) {
      if (report.isInSetup() && seen.isPast(report.at(), setupLimit) && !diagnosis.isTroubled()) {
        String evidence =
            "setup did not finish in %s (raise policy.maxSetupTime if it needs longer)"
                .formatted(Durations.format(setupLimit));
        return Optional.of(Termination.of(Reason.STALLED, report.at().plus(setupLimit), evidence));
      }
    }
    boolean running =
        seen.reports().values().stream().anyMatch(each -> each.phase() == Report.Phase.RUNNING);
    return checkpointDueAt(record)
        .filter(due -> seen.findings() != null && !seen.now().isBefore(due))
        .filter(due -> running && !diagnosis.isTroubled())
        .map(
            due -> {
              Duration limit = requireNonNull(record.spec().policy().noCheckpointFor());
              String evidence =
                  "attempt %d saved no new checkpoint for %s"
                      .formatted(attempt.number(), Durations.format(limit));
              return Termination.of(Reason.STALLED, due, evidence);
            });
  }

  /** When the running command will have gone too long without a new checkpoint. */
  static Optional<Instant> checkpointDueAt(TaskRecord record) {
    Duration limit = record.spec().policy().noCheckpointFor();
    Instant started = record.attempt() == null ? null : record.attempt().startedAt();
    if (limit == null || started == null) {
      return Optional.empty();
    }
    Instant advanced = requireNonNullElse(record.progress().advancedAt(), started);
    return Optional.of((advanced.isAfter(started) ? advanced : started).plus(limit));
  }

  private static TaskRecord end(TaskRecord record, Attempt attempt, Termination end, Instant now) {
    if (record.next() == null) {
      // What was refused for a move does not hold up a relaunch.
      record = record.withSearch(record.search().found());
    }
    if (end.reason() == Reason.PREEMPTED) {
      record =
          record.withSearch(record.search().preemptedIn(attempt.launch().placement().zone(), now));
    }
    String message =
        "Attempt %d is ending: %s (%s).".formatted(attempt.number(), end.reason(), end.evidence());
    return record
        .withAttempt(attempt.withEnd(end).withDetectedAt(now))
        .tell(Kind.ATTEMPT_ENDING, now, message);
  }
}
