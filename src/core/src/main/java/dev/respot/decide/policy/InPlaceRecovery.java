package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.Durations;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Change.Kind;
import dev.respot.record.TaskRecord;
import dev.respot.task.Policy;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Follows an attempt through an {@link Outage}. The unit mends itself, so all that is left to
 * decide is how long and how often to bear it.
 */
public final class InPlaceRecovery {
  private InPlaceRecovery() {}

  /** The attempt's end, if it cannot or must not go on through the outage. */
  public static Optional<Termination> end(TaskRecord record, Diagnosis diagnosis) {
    Attempt attempt = diagnosis.attempt();
    Policy.Elastic elastic = record.spec().policy().elastic();
    Termination loss = settledLoss(diagnosis).orElse(null);
    if (loss == null) {
      return Optional.empty();
    } else if (elastic == null) {
      return Optional.of(loss).filter(any -> !isOver(diagnosis));
    }
    Optional<String> why =
        attempt.outage() == null
            ? ElasticRecovery.whyNotAgain(record, attempt, elastic, loss)
            : Optional.empty();
    if (why.isEmpty()
        && !isOver(diagnosis)
        && diagnosis.seen().isPast(loss.at(), elastic.waitLimit())) {
      why = Optional.of("no replacement came in " + Durations.format(elastic.waitLimit()));
    }
    return why.map(words -> loss.withEvidence(loss.evidence() + "; " + words));
  }

  /** Takes an attempt that goes on. A preemption is charged here only once it is survived. */
  public static TaskRecord follow(TaskRecord record, Diagnosis diagnosis) {
    Termination loss = settledLoss(diagnosis).orElse(null);
    if (loss == null) {
      return record;
    }
    Attempt attempt = requireNonNull(record.attempt());
    Instant now = diagnosis.seen().now();
    if (attempt.outage() == null) {
      String message =
          "Attempt %d lost a slice: %s (%s). The command keeps running while it is replaced."
              .formatted(attempt.number(), loss.reason(), loss.evidence());
      attempt = attempt.withPauses(ElasticRecovery.failedPauses(record, attempt) + 1);
      record = record.emit(Kind.UNIT_LOST, now, message);
    }
    if (!isOver(diagnosis)) {
      return record.withAttempt(attempt.withOutage(loss));
    }
    return ElasticRecovery.whole(
        record.withBudgets(record.budgets().surviving(loss)), attempt.withOutage(null), now);
  }

  /** Parts may also fail because the command has exited, which its report takes a while to say. */
  private static Optional<Termination> settledLoss(Diagnosis diagnosis) {
    Observation seen = diagnosis.seen();
    Instant since = diagnosis.attempt().troubleSince();
    Duration wait = diagnosis.timings().blameDelay();
    return diagnosis
        .outage()
        .filter(any -> diagnosis.lostUnits().isEmpty())
        .filter(any -> seen.reports().values().stream().allMatch(it -> it.exitCode() == null))
        .filter(
            loss -> loss.reason().isCloudsDoing() || (since != null && seen.isPast(since, wait)));
  }

  private static boolean isOver(Diagnosis diagnosis) {
    return diagnosis.attempt().units().stream()
        .map(diagnosis.seen()::of)
        .allMatch(
            seen -> seen.is(Presence.UP) && (seen.outage() == null || seen.outage().isOver()));
  }
}
