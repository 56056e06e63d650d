package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Effort;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import dev.respot.placement.Running;
import dev.respot.placement.Search;
import dev.respot.placement.Situation;
import dev.respot.placement.ZoneNews;
import dev.respot.task.Economy;
import dev.respot.task.Policy;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells the cost policy what a task's record knows. */
record Situations(TaskRecord record, Observation seen, Timings timings) {
  /** How far ahead to weigh a move when nothing is known of the work left. */
  private static final Duration HORIZON = Duration.ofDays(1);

  /** Null for a task that has neither prices nor a deadline with a known amount of work. */
  @Nullable Situation under(Policy policy) {
    Economy economy = record.spec().economy();
    Optional<Forecast> forecast = Forecast.of(record, seen.now());
    if (!record.spec().isPlanned() || (economy.prices().isEmpty() && forecast.isEmpty())) {
      return null;
    }
    Effort effort = record.progress().effort();
    return new Situation(
        seen.now(),
        forecast.isPresent() ? economy.deadline() : null,
        forecast.map(Forecast::fromHere).orElse(HORIZON),
        Forecast.changeover(record, timings),
        forecast.map(Forecast::atRisk).or(effort::interval).orElse(Duration.ZERO),
        requireNonNullElse(effort.speed(), 1.0),
        economy.egressUsd(),
        this::news,
        record.search().lastZone(),
        running(),
        policy.capacities().stream()
            .map(it -> it == Capacity.SPOT ? it : Capacity.ON_DEMAND)
            .collect(toSet()),
        // A launch can take until its limit to be refused, and a loss can take a sweep to be seen.
        timings.launchLimit().plus(timings.surveyEvery()));
  }

  private @Nullable Running running() {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return null;
    }
    Placement placement = attempt.launch().placement();
    Duration changeover = Forecast.changeover(record, timings);
    // The policy takes the changeover to be over that long after this time.
    Instant since =
        attempt.startedAt() == null ? seen.now() : attempt.startedAt().minus(changeover);
    return new Running(
        placement.zone(),
        placement.capacity() == Capacity.SPOT ? Capacity.SPOT : Capacity.ON_DEMAND,
        since,
        placement.pool());
  }

  /** With what no other task is told of: repeated refusals, and the preemption of just now. */
  private ZoneNews news(Offer offer) {
    Zone zone = offer.zone();
    ZoneNews news =
        seen.supply().newsOf(record.spec(), offer).zones().getOrDefault(zone, ZoneNews.NONE);
    Search.LastRefusal last =
        record
            .search()
            .lastRefusalAt(new Placement(zone, Capacity.SPOT, "", offer.pool()))
            .orElse(null);
    if (last != null && last.reason() == Reason.NO_CAPACITY) {
      news = news.refusedThroughout(last.since(), last.at());
    }
    Attempt attempt = record.attempt();
    if (attempt != null && attempt.end() != null && attempt.end().reason() == Reason.PREEMPTED) {
      Placement lost = attempt.launch().placement();
      Instant at = attempt.end().at();
      if (lost.zone().equals(zone) && Placement.agree(lost.pool(), offer.pool())) {
        news = news.preempted(at, Duration.between(attempt.beganAt(), at));
      }
    }
    return news;
  }
}
