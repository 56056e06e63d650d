package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.observation.Observation;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.CostPolicyInput;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.HeldMachines;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import dev.respot.placement.ZoneStats;
import dev.respot.record.Attempt;
import dev.respot.record.Forecast;
import dev.respot.record.Spending;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkDone;
import dev.respot.task.CostSpec;
import dev.respot.task.TaskSpec;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells the cost policy what a task's record knows. */
record CostPolicyInputs(TaskRecord record, Observation seen, Timings timings) {
  /** Null until the work left is known too. */
  @Nullable Instant deadline() {
    return Forecast.of(record, seen.now()).isPresent() ? record.spec().costSpec().deadline() : null;
  }

  /** Whether it has shown that a new machine can go on with its work. */
  boolean canResume() {
    return record.hasSavedWork() || (record.attempt() != null && record.attempt().savesOnRequest());
  }

  /** Null for a task that simply takes its offers in order. */
  @Nullable CostPolicyInput under(FallbackRules rules) {
    TaskSpec spec = record.spec();
    CostSpec costSpec = spec.costSpec();
    Instant deadline = deadline();
    boolean hasOwnPrices = !spec.isOpen() && !costSpec.prices().isEmpty();
    boolean keepsOrder = deadline == null && !hasOwnPrices && spec.regions() == null;
    // A user's own VM cannot move, and a reservation is paid for whether it is used or not.
    boolean isByDefault =
        rules.areFruitless()
            && (record.attempt() == null || !record.attempt().launch().isBorrowed())
            && spec.machine().reserved().isEmpty()
            && (!keepsOrder || running() != null);
    if (deadline == null && !hasOwnPrices && !isByDefault) {
      return null;
    }
    Optional<Forecast> forecast = Forecast.of(record, seen.now());
    WorkDone workDone = record.progress().workDone();
    Attempt attempt = record.attempt();
    boolean losesNothing = deadline == null && attempt != null && attempt.savesOnRequest();
    return new CostPolicyInput(
        seen.now(),
        deadline,
        forecast
            .map(Forecast::fromHere)
            .orElseGet(
                () -> CostPolicyInput.workLeftAfter(Spending.of(record, seen.now()).total())),
        changeover(),
        losesNothing
            ? Duration.ZERO
            : forecast.map(Forecast::atRisk).or(workDone::interval).orElse(Duration.ZERO),
        requireNonNullElse(workDone.speed(), 1.0),
        costSpec.egressUsd(),
        this::zoneStats,
        record.search().lastZone(),
        running(),
        rules.policy().capacities().stream()
            .map(it -> it == Capacity.SPOT ? it : Capacity.ON_DEMAND)
            .collect(toSet()),
        // A launch can take until its limit to be refused, and a loss can take a sweep to be seen.
        timings.launchLimit().plus(timings.scanEvery()),
        keepsOrder);
  }

  /**
   * A move that only saves money is weighed against this attempt's own start, if that was slower.
   */
  private Duration changeover() {
    Duration usual = Forecast.changeover(record, timings);
    Attempt attempt = record.attempt();
    return deadline() != null || attempt == null || attempt.startedAt() == null
        ? usual
        : Collections.max(List.of(usual, Duration.between(attempt.beganAt(), attempt.startedAt())));
  }

  private @Nullable HeldMachines running() {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return null;
    }
    Placement placement = attempt.launch().placement();

    // The policy takes the changeover to be over that long after this time.
    Instant since =
        attempt.startedAt() == null ? seen.now() : attempt.startedAt().minus(changeover());
    return new HeldMachines(
        placement.zone(),
        placement.capacity() == Capacity.SPOT ? Capacity.SPOT : Capacity.ON_DEMAND,
        since,
        placement.pool());
  }

  /** With what no other task is told of: repeated refusals, and the preemption of just now. */
  private ZoneStats zoneStats(Offer offer) {
    Zone zone = offer.zone();
    ZoneStats zoneStats =
        seen.capacitySnapshot()
            .statsOf(record.spec(), offer)
            .zones()
            .getOrDefault(zone, ZoneStats.NONE);
    CapacitySearch.LastRefusal last =
        record
            .search()
            .lastRefusalAt(new Placement(zone, Capacity.SPOT, "", offer.pool()))
            .orElse(null);
    if (last != null && last.reason() == Reason.NO_CAPACITY) {
      zoneStats = zoneStats.refusedThroughout(last.since(), last.at());
    }
    Attempt attempt = record.attempt();
    if (attempt != null && attempt.end() != null && attempt.end().reason() == Reason.PREEMPTED) {
      Placement lost = attempt.launch().placement();
      Instant at = attempt.end().at();
      if (lost.zone().equals(zone) && Placement.agree(lost.pool(), offer.pool())) {
        zoneStats = zoneStats.preempted(at, Duration.between(attempt.beganAt(), at));
      }
    }
    return zoneStats;
  }
}
