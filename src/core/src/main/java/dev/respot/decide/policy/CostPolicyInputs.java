package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.observation.Observation;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.CostPolicyInput;
import dev.respot.placement.HeldMachines;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import dev.respot.placement.ZoneStats;
import dev.respot.record.Attempt;
import dev.respot.record.Forecast;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkDone;
import dev.respot.task.CostSpec;
import dev.respot.task.Policy;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells the cost policy what a task's record knows. */
record CostPolicyInputs(TaskRecord record, Observation seen, Timings timings) {
  /** How far ahead to weigh a move when nothing is known of the work left. */
  private static final Duration HORIZON = Duration.ofDays(1);

  /** Null for a task that has neither prices nor a deadline with a known amount of work. */
  @Nullable CostPolicyInput under(Policy policy) {
    CostSpec costSpec = record.spec().costSpec();
    Optional<Forecast> forecast = Forecast.of(record, seen.now());
    if (!record.spec().isPlanned() || (costSpec.prices().isEmpty() && forecast.isEmpty())) {
      return null;
    }
    WorkDone workDone = record.progress().workDone();
    return new CostPolicyInput(
        seen.now(),
        forecast.isPresent() ? costSpec.deadline() : null,
        forecast.map(Forecast::fromHere).orElse(HORIZON),
        Forecast.changeover(record, timings),
        forecast.map(Forecast::atRisk).or(workDone::interval).orElse(Duration.ZERO),
        requireNonNullElse(workDone.speed(), 1.0),
        costSpec.egressUsd(),
        this::zoneStats,
        record.search().lastZone(),
        running(),
        policy.capacities().stream()
            .map(it -> it == Capacity.SPOT ? it : Capacity.ON_DEMAND)
            .collect(toSet()),
        // A launch can take until its limit to be refused, and a loss can take a sweep to be seen.
        timings.launchLimit().plus(timings.scanEvery()));
  }

  private @Nullable HeldMachines running() {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return null;
    }
    Placement placement = attempt.launch().placement();
    Duration changeover = Forecast.changeover(record, timings);
    // The policy takes the changeover to be over that long after this time.
    Instant since =
        attempt.startedAt() == null ? seen.now() : attempt.startedAt().minus(changeover);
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
