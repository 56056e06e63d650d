package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;

import dev.respot.observation.Observation;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Budgets;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.record.TaskRecord.Unexplained;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.stream.Stream;

/** Corrects an attempt that ended as UNKNOWN, when its event comes at last. */
public final class LateEvidence {
  private static final int MAX_AWAITED = 3;

  private LateEvidence() {}

  public static TaskRecord await(TaskRecord record, AttemptSummary attempt) {
    if (requireNonNull(attempt.end()).reason() != Reason.UNKNOWN) {
      return record;
    }
    Unexplained newest = new Unexplained(attempt, record.commands());
    return record.withUnexplained(
        Stream.concat(Stream.of(newest), record.unexplained().stream())
            .limit(MAX_AWAITED)
            .toList());
  }

  public static TaskRecord correct(TaskRecord record, Observation seen) {
    MachineEvent event = seen.event();
    Termination end = event == null ? null : event.end();
    if (event == null || end == null || end.reason().isRefusal()) {
      return record;
    }
    return record.unexplained().stream()
        .filter(old -> old.attempt().units().stream().anyMatch(unit -> unit.fits(event)))
        .filter(old -> end.at().isBefore(requireNonNull(old.attempt().detectedAt())))
        .findFirst()
        .map(old -> correct(record, old, end, seen.now()))
        .orElse(record);
  }

  private static TaskRecord correct(
      TaskRecord record, Unexplained old, Termination end, Instant now) {
    int number = old.attempt().number();
    record =
        record.withUnexplained(
            record.unexplained().stream().filter(other -> !other.equals(old)).toList());
    // A command since then has reset the budgets, and is the person's later word.
    if (old.commands() == record.commands() && record.wantsToRun()) {
      Budgets budgets = record.budgets();
      if (end.reason() == Reason.PREEMPTED) {
        budgets = budgets.withPreemptions(budgets.preemptions() + 1);
        record = record.withBudgets(budgets.withFaults(Math.max(0, budgets.faults() - 1)));
      } else if (RetryDecision.pausesOn(record, end)) {
        record = RetryDecision.paused(record, number, end);
      }
    }
    String message =
        "Late evidence: attempt %d ended as %s (%s)."
            .formatted(number, end.reason(), end.evidence());
    return record
        .emit(
            Change.Kind.REASON_CORRECTED,
            now,
            message,
            change -> change.withAttempt(old.attempt().withEnd(end)))
        .withNote(record.note());
  }
}
