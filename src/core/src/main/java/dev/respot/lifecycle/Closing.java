package dev.respot.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.placement.Placement;
import dev.respot.task.TaskState;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import dev.respot.termination.Report;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The stage that waits for an ended attempt to stop, then records it and charges the budgets. */
final class Closing {
  private static final int MAX_REFUSALS_KEPT = 3;

  /** A longer back-off is not worth paying for idle machines. */
  private static final Duration MAX_IDLE = Duration.ofMinutes(2);

  private Closing() {}

  /** Rule 1: its orders are revoked, and nothing of it can write a checkpoint any more. */
  static boolean hasStopped(Attempt attempt, Observation seen) {
    if (attempt.launch().isBorrowed()) {
      Sighting machine = seen.of(attempt.units().get(0));
      return attempt.end() != null
          && !machine.is(Presence.STOPPING)
          && !machine.is(Presence.UNOBSERVABLE);
    }
    return attempt.end() != null
        && (!attempt.ordered()
            || (seen.ordersSequence() >= attempt.ordersSequence()
                && attempt.units().stream().allMatch(unit -> hasStopped(attempt, unit, seen))));
  }

  private static boolean hasStopped(Attempt attempt, Unit unit, Observation seen) {
    Sighting sighting = seen.of(unit);
    return sighting.isDown()
        || attempt
            .launch()
            .membersOf(unit)
            .allMatch(
                member -> {
                  Report report = seen.reports().get(member);
                  return sighting.downHosts().contains(member % unit.hosts())
                      || (report != null && report.phase() == Report.Phase.ENDED);
                });
  }

  static TaskRecord close(TaskRecord record, Observation seen, Decision.Setting setting) {
    Timings timings = setting.timings();
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() == null) {
      return record;
    }
    Instant detectedAt = requireNonNull(attempt.detectedAt());
    if (!hasStopped(attempt, seen) || !seen.isSurveyed()) {
      return seen.isPast(detectedAt, timings.stopGrace())
          ? Cleanup.abandon(
              record,
              attempt.units().stream().filter(unit -> !hasStopped(attempt, unit, seen)).toList(),
              seen)
          : record;
    }
    Termination end = new Diagnosis(attempt, seen, timings).finalWord(attempt.end(), detectedAt);
    Attempt ended = attempt.withEnd(end);
    Findings findings = requireNonNullElse(seen.findings(), Findings.NONE);
    boolean progressed = progressed(record, ended, findings, timings);
    Budgets budgets =
        record
            .budgets()
            .withUsage(Usage.of(record, seen.now()))
            .charge(end, progressed, record.spec().policy());
    record =
        recordEnd(Witness.settle(record, ended, seen.now()), ended, findings, seen.now())
            .withBudgets(budgets.withNotBefore(seen.now().plus(budgets.backoff(timings))));
    if (!progressed) {
      record = doubtCheckpoint(record, ended, timings, seen.now());
    }
    return disposeOfUnits(Verdict.after(record, ended), ended, seen, setting);
  }

  private static boolean progressed(
      TaskRecord record, Attempt attempt, Findings findings, Timings timings) {
    if (!attempt.launch().isBorrowed()) {
      return attempt.ordered() && Progress.isAhead(findings.resume(), attempt.resume());
    }
    // Where respot cannot see a user's own VM's checkpoints, a run of some length has to do.
    return record.spec().checkpoints() == null
        ? requireNonNull(attempt.end()).at().isAfter(attempt.beganAt().plus(timings.earlyCrash()))
        : Progress.isAhead(findings.resume(), attempt.resume());
  }

  private static TaskRecord disposeOfUnits(
      TaskRecord record, Attempt attempt, Observation seen, Decision.Setting setting) {
    Launch next = record.next();
    if (record.wantsToRun()
        && next == null
        && setting.shape().reusable()
        && record.budgets().backoff(setting.timings()).compareTo(MAX_IDLE) <= 0
        && isReusable(record, attempt, seen)) {
      Placement old = attempt.launch().placement();
      Placement same = new Placement(old.zone(), old.capacity(), "A rerun on the same machines.");
      return record.withNext(Launch.of(same, seen.now(), attempt.units()));
    }
    Duration keep = record.spec().policy().keepFailedFor();
    boolean worthKeeping =
        record.goal() == TaskState.FAILED
            && !requireNonNull(attempt.end()).reason().isCloudsDoing();
    List<Unit> spare =
        attempt.units().stream().filter(unit -> next == null || !next.has(unit)).toList();
    return Cleanup.abandon(
        record, spare, seen, keep != null && worthKeeping ? seen.now().plus(keep) : null);
  }

  private static TaskRecord recordEnd(
      TaskRecord record, Attempt attempt, Findings findings, Instant now) {
    Termination end = requireNonNull(attempt.end());
    AttemptSummary summary =
        AttemptSummary.of(attempt, record.spec())
            .withCheckpoint(findings.resume())
            .withRefused(findings.rejected().stream().limit(MAX_REFUSALS_KEPT).toList());
    StringBuilder message =
        new StringBuilder("Attempt %d ended: %s.".formatted(attempt.number(), end.reason()));
    if (!summary.refused().isEmpty()) {
      message.append(" Refused ").append(Words.refusal(summary.refused().get(0))).append('.');
    }
    if (findings.resume() != null) {
      message.append(" The newest whole checkpoint is ");
      message.append(Words.checkpoint(findings.resume())).append('.');
    } else if (record.spec().checkpoints() != null && summary.refused().isEmpty()) {
      message
          .append(" No checkpoint was recognised under ")
          .append(record.spec().checkpoints().uri())
          .append('.');
    }
    return LateEvidence.await(record, summary)
        .withAttempt(null)
        .withProgress(record.progress().surveyedDuring(attempt, findings, now))
        .tell(Kind.ATTEMPT_ENDED, now, message.toString(), change -> change.withAttempt(summary));
  }

  /** A checkpoint can be whole and still poisonous: the second early crash sets it aside. */
  private static TaskRecord doubtCheckpoint(
      TaskRecord record, Attempt attempt, Timings timings, Instant now) {
    Termination end = requireNonNull(attempt.end());
    ResumePoint resume = attempt.resume();
    if (resume == null
        || attempt.startedAt() == null
        || end.reason() != Reason.COMMAND_FAILED
        || record.spec().policy().retryExitCodes().contains(requireNonNullElse(end.exitCode(), 0))
        || end.at().isAfter(attempt.startedAt().plus(timings.earlyCrash()))) {
      return record;
    }
    Progress progress = record.progress();
    if (!resume.id().equals(progress.crashedFrom())) {
      return record.withProgress(progress.withCrashedFrom(resume.id()));
    }
    String message =
        "The command crashed early twice from %s, so that checkpoint is set aside."
            .formatted(Words.checkpoint(resume));
    // The crashes may be the checkpoint's fault, so the one before gets a try whatever is left.
    int failures = Math.min(record.budgets().failures(), record.spec().policy().maxFailures());
    return record
        .withBudgets(record.budgets().withFailures(failures))
        .withProgress(progress.settingAside(resume.id()))
        .tell(Kind.CHECKPOINT_SET_ASIDE, now, message);
  }

  private static boolean isReusable(TaskRecord record, Attempt attempt, Observation seen) {
    return requireNonNull(attempt.end()).reason() == Reason.COMMAND_FAILED
        && attempt.units().stream()
            .allMatch(
                unit ->
                    seen.of(unit).is(Presence.UP)
                        && unit.cause() == null
                        && !Cleanup.isAbandoned(record, unit));
  }
}
