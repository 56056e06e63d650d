package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;

import dev.respot.agent.Report;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.Diagnosis;
import dev.respot.decide.policy.ScanOutage;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Its attempt has an end, and must be seen to stop before it is closed (rule 1). After the grace
 * its machines are deleted, and some time after that its replacements too.
 */
record Stopping(TaskRecord record, Attempt attempt, Termination end, Instant detectedAt)
    implements Live {
  @Override
  public Set<Need> needs(Instant now, Timings timings) {
    return attempt.ordered() ? Set.of(Need.LAST_REPORTS, Need.ORDERS) : Set.of();
  }

  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return hasStopped(seen) || isGivenUp(seen, timings);
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    Observation seen = context.seen();
    TaskRecord after = Evidence.gather(record, attempt, context);
    Attempt known = requireNonNull(after.attempt());
    if (needsScan(seen, context.timings())) {
      after = ScanOutage.note(after, seen);
      if (seen.isScanned() || ScanOutage.isLong(after, seen, context.timings())) {
        Attempt timed = Evidence.withLastWords(known, seen);
        TaskRecord closed =
            AttemptFinalizer.close(
                after.withAttempt(timed),
                timed,
                new Diagnosis(known, seen, context.timings()).finalWord(end, detectedAt),
                context);
        return hasStopped(seen) ? closed : Cleanup.markMayStillRun(closed, known.units());
      }
    }
    Launch next = record.next();
    if (seen.isPast(detectedAt, context.timings().stopGrace())) {
      boolean mayBeKept =
          record.spec().policy().keepFailedFor() != null
              && !isStuck(context.seen(), context.timings());
      List<Unit> unwanted =
          known.units().stream()
              .filter(
                  unit ->
                      !hasStopped(unit, seen) || !(mayBeKept || (next != null && next.has(unit))))
              .toList();
      after = Cleanup.abandon(after, known, unwanted, seen, null);
    }
    return next == null || isStuck(seen, context.timings())
        ? Cleanup.withdraw(after, seen)
        : LaunchTracker.review(after, next, context);
  }

  /** A replacement may boot while the old attempt stops, if the task is sure to want one. */
  @Override
  public TaskRecord request(DecisionContext context) {
    return end.reason().isCloudsDoing()
            && record.budgets().streak() == 0
            && !attempt.launch().isBorrowed()
            && !isStuck(context.seen(), context.timings())
        ? Launcher.launch(record, context)
        : record;
  }

  @Override
  public Instant unsettledSince() {
    return detectedAt;
  }

  private boolean isStuck(Observation seen, Timings timings) {
    return seen.isPast(detectedAt, timings.stopGrace().plus(timings.bootLimit()));
  }

  /** A pause or a cancel gets through even if the machines are never seen to stop. */
  private boolean isGivenUp(Observation seen, Timings timings) {
    return !record.wantsToRun() && isStuck(seen, timings);
  }

  /** Its orders are revoked, and nothing of it can write a checkpoint any more. */
  private boolean hasStopped(Observation seen) {
    if (attempt.launch().isBorrowed()) {
      UnitStatus machine = seen.of(attempt.units().get(0));
      return !machine.is(Presence.STOPPING) && !machine.is(Presence.UNOBSERVABLE);
    }
    return !attempt.ordered()
        || (seen.ordersSequence() >= attempt.ordersSequence()
            && attempt.units().stream().allMatch(unit -> hasStopped(unit, seen)));
  }

  private boolean hasStopped(Unit unit, Observation seen) {
    UnitStatus unitStatus = seen.of(unit);
    return unitStatus.isDown()
        || attempt
            .launch()
            .membersOf(unit)
            .allMatch(
                member -> {
                  Report report = seen.reports().get(member);
                  return unitStatus.downHosts().contains(member % unit.hosts())
                      || (report != null && report.phase() == Report.Stage.ENDED);
                });
  }
}
