package dev.respot.decide.policy;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.Durations;
import dev.respot.deployment.Timings;
import dev.respot.machine.MachineSpec;
import dev.respot.observation.Observation;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.record.Change.Kind;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** What follows when the cloud refuses a launch, or leaves it waiting too long. */
public final class Refusals {
  private Refusals() {}

  /** The record without its launch, if that is refused. */
  public static Optional<TaskRecord> withdrawn(
      TaskRecord record, Launch launch, Observation seen, Timings timings) {
    return first(launch.units(), seen)
        .or(() -> overdue(record, launch, seen, timings))
        .map(
            refusal ->
                refused(Cleanup.withdraw(record, seen), launch.placement(), refusal, seen.now()));
  }

  static Optional<Refusal> first(List<Unit> units, Observation seen) {
    return units.stream().map(unit -> seen.of(unit).refusal()).filter(Objects::nonNull).findFirst();
  }

  /** A wait can take days, so a place's refusal is told again only if its reason has changed. */
  static TaskRecord emit(TaskRecord record, Placement placement, Refusal refusal, Instant now) {
    boolean isRepeat = record.search().lastReasonAt(placement).orElse(null) == refusal.reason();
    record = record.withSearch(record.search().remembering(placement, refusal.reason(), now));
    String message =
        "%s refused %s capacity%s: %s (%s)."
            .formatted(
                placement.zone(),
                placement.capacity().words(),
                record.spec().isOpen() && placement.pool() != null
                    ? " for " + placement.pool()
                    : "",
                refusal.reason(),
                refusal.detail());
    return isRepeat
        ? record
        : record.emit(
            Kind.LAUNCH_REFUSED,
            now,
            message,
            change -> change.withPlacement(placement).withRefusal(refusal));
  }

  private static Optional<Refusal> overdue(
      TaskRecord record, Launch launch, Observation seen, Timings timings) {
    // Machines that cannot be seen may be up and billed, so only one such launch is left behind.
    Predicate<Unit> isUnseen = unit -> seen.of(unit).is(Presence.UNOBSERVABLE);
    if (launch.units().stream().anyMatch(isUnseen)
        && record.releasing().stream().map(TaskRecord.PendingDeletion::unit).anyMatch(isUnseen)) {
      return Optional.empty();
    }
    Duration limit = Queueing.limit(record.spec(), launch.placement().capacity(), timings);
    String detail =
        "the machines did not come in %s; a request that lacks quota can wait in silence too"
            .formatted(Durations.format(limit));
    return launch.units().stream()
        .filter(unit -> !seen.of(unit).is(Presence.UP) && !seen.of(unit).showsLossOf(unit))
        .map(unit -> limit.plus(seen.of(unit).granted() ? timings.bootLimit() : Duration.ZERO))
        .filter(wait -> seen.isPast(launch.requestedAt(), wait))
        .findFirst()
        .map(any -> Refusal.inZone(Reason.NO_CAPACITY, detail));
  }

  /** A refusal of something optional says nothing of the zone, which is asked again without it. */
  private static TaskRecord refused(
      TaskRecord record, Placement placement, Refusal refusal, Instant now) {
    MachineSpec plainer =
        refusal.cause() == Refusal.Cause.PREEMPTION_NOTICE
            ? record.spec().machine().withoutPreemptionNotice().orElse(null)
            : null;
    String loss =
        "The task goes without the 120-second notice, so a preemption leaves it 30 seconds to save.";
    TaskRecord refused = emit(record, placement, refusal, now);
    return plainer == null
        ? refused.withSearch(refused.search().refusedAt(placement, refusal))
        : refused
            .withSearch(record.search())
            .withSpec(record.spec().withMachine(plainer))
            .emit(Kind.SETTING_DROPPED, now, loss);
  }
}
