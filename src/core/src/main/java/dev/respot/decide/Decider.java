package dev.respot.decide;

import static java.util.Objects.requireNonNull;

import dev.respot.decide.phase.DecisionContext;
import dev.respot.decide.phase.Phase;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.Gating;
import dev.respot.decide.policy.LateEvidence;
import dev.respot.decide.policy.ObservationOutage;
import dev.respot.decide.policy.Polls;
import dev.respot.decide.policy.ResumeVerifier;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Change;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns a record and an observation into the next record. It does no I/O and reads no clock. */
public final class Decider {
  private Decider() {}

  public static TaskRecord decide(TaskRecord before, DecisionContext context) {
    Observation seen = context.seen();
    // These run beside every phase.
    TaskRecord record =
        Gating.step(
            LateEvidence.correct(Cleanup.confirm(before, seen), seen), seen.gate(), seen.now());
    record = ObservationOutage.note(record, seen, context.timings());
    TaskRecord heard = ResumeVerifier.hear(record, seen);
    if (!heard.progress().equals(record.progress())) {
      // This scan took the saves of an attempt that started over for the task's own.
      context =
          new DecisionContext(
              seen.withScanResult(null),
              context.deploymentId(),
              context.shape(),
              context.timings());
    }
    // One step only, so an end is saved, and the orders revoked, before anything rests on it.
    Phase phase = Phase.of(heard);
    phase = moved(phase, withoutUnwantedLaunch(phase.step(context), seen));
    if (phase.record().wantsToRun()) {
      phase = moved(phase, withoutUnwantedLaunch(phase.request(context), seen));
    }
    return announce(before, Cleanup.ask(phase.record(), seen.now(), context.timings()), seen.now());
  }

  /**
   * Whether another pass could take the task further at once. It cannot if the task has just turned
   * to its machines, since their events and reports will wake it.
   */
  public static boolean mayGoOn(TaskRecord before, TaskRecord after, Instant now) {
    return !after.equals(before) && Phase.of(after).mayGoOn(now);
  }

  /** When the task next needs a look, if no event comes first. */
  public static Optional<Instant> nextLook(TaskRecord record, Instant now, Timings timings) {
    Stream<Instant> forMachines =
        record.next() != null
            ? Stream.of(Polls.next(record, record.next().requestedAt(), now, timings))
            : Stream.of(record.budgets().notBefore(), record.search().retryAt())
                .filter(time -> time != null && record.wantsToRun());
    Stream<Instant> forCleanup =
        record.releasing().stream()
            .map(
                each ->
                    each.isKept(now)
                        ? requireNonNull(each.keptUntil())
                        : record.unobserved() != null
                            ? Polls.next(record, record.unobserved().since(), now, timings)
                            : Polls.slot(record.id(), now, timings.poll().multipliedBy(2)));
    return Stream.of(Phase.of(record).nextLooks(now, timings), forMachines, forCleanup)
        .flatMap(times -> times)
        .filter(now::isBefore)
        .min(Comparator.naturalOrder());
  }

  /** Tells of a task's coming to rest, which any phase or command may bring about. */
  static TaskRecord announce(TaskRecord before, TaskRecord record, Instant now) {
    if (record.state() == before.state()) {
      return record;
    }
    return switch (record.state()) {
      case SUCCEEDED ->
          record.emit(
              Change.Kind.SUCCEEDED,
              now,
              record.goalWhy(),
              change ->
                  change.withOutputsOf(
                      record.spec().program().outputs() == null ? null : record.attempts()));
      case PAUSED -> record.emit(Change.Kind.PAUSED, now, record.goalWhy());
      case FAILED -> record.emit(Change.Kind.FAILED, now, record.goalWhy());
      case CANCELLED -> record.emit(Change.Kind.CANCELLED, now, record.goalWhy());
      case WAITING, RUNNING -> record;
    };
  }

  private static Phase moved(Phase from, TaskRecord record) {
    Phase to = Phase.of(record);
    assert from.leadsTo(to) : from.getClass() + " does not lead to " + to.getClass();
    return to;
  }

  /** The task may have come to want no machines, or larger ones, since it asked. */
  private static TaskRecord withoutUnwantedLaunch(TaskRecord record, Observation seen) {
    Launch next = record.next();
    TaskSpec spec = record.spec();
    boolean isWanted =
        next == null
            || (record.wantsToRun()
                && (spec.machine().requirements().isPresent()
                    || next.offer().machine().typeName().equals(spec.machine().typeName())));
    return isWanted ? record : Cleanup.withdraw(record, seen);
  }
}
