package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Price;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Advice;
import dev.respot.placement.CostPolicy;
import dev.respot.placement.Placement;
import dev.respot.placement.Placer;
import dev.respot.placement.Running;
import dev.respot.placement.Search;
import dev.respot.placement.Situation;
import dev.respot.placement.ZoneNews;
import dev.respot.task.Economy;
import dev.respot.task.Policy;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Puts a task with a deadline or prices to the cost policy. */
public record CostPlanner(TaskRecord record, Observation seen, Timings timings) {
  /** How far ahead to weigh a move when nothing is known of the work left. */
  private static final Duration HORIZON = Duration.ofDays(1);

  /** Equal prices are how the policy is told that there are none. */
  private static final Price UNPRICED = new Price(1, 1);

  /** Empty when the plain order of zones, or the user's own fallback trigger, is to decide. */
  public Optional<Advice> advice() {
    Economy economy = record.spec().economy();
    Policy policy = Limits.remaining(record, seen.now());
    Optional<Forecast> forecast = Forecast.of(record, seen.now());
    if (!economy.isPlanned()
        || (economy.prices().isEmpty() && forecast.isEmpty())
        || Placer.hasFallenBack(request(), seen.now())) {
      return Optional.empty();
    }
    Map<Zone, Price> prices = new LinkedHashMap<>();
    record
        .spec()
        .zones()
        .forEach(zone -> prices.put(zone, economy.prices().getOrDefault(zone.name(), UNPRICED)));
    Set<Capacity> allowed = EnumSet.noneOf(Capacity.class);
    allowed.addAll(policy.spot() ? Set.of(Capacity.SPOT) : Set.of());
    allowed.addAll(policy.fallback() != null ? Set.of(Capacity.ON_DEMAND) : Set.of());
    return Optional.of(
        CostPolicy.advise(
            new Situation(
                seen.now(),
                forecast.isPresent() ? economy.deadline() : null,
                forecast.map(Forecast::fromHere).orElse(HORIZON),
                Forecast.changeover(record, timings),
                forecast
                    .map(Forecast::atRisk)
                    .or(() -> record.progress().effort().interval())
                    .orElse(Duration.ZERO),
                prices,
                economy.egressUsd(),
                news(),
                record.search().lastZone(),
                running(),
                allowed,
                lookEvery(timings))));
  }

  /** Counts the attempt that is still stopping, which is charged only when it is closed. */
  public Placer.Request request() {
    Termination end = record.attempt() == null ? null : record.attempt().end();
    int preemptions =
        record.budgets().preemptions() + (end != null && end.reason() == Reason.PREEMPTED ? 1 : 0);
    return new Placer.Request(
        record.spec().zones(), Limits.remaining(record, seen.now()), preemptions, record.search());
  }

  /** A launch can take until its limit to be refused, and a loss can take a sweep to be seen. */
  static Duration lookEvery(Timings timings) {
    return timings.launchLimit().plus(timings.surveyEvery());
  }

  /** The policy's first try that has not been refused in this round; Google's hint breaks ties. */
  public Optional<Placement> firstOpen(Advice advice) {
    Capacity fallback = requireNonNullElse(record.spec().policy().fallback(), Capacity.ON_DEMAND);
    Search search = record.search();
    List<Placement> open =
        advice.tries().stream()
            .map(
                each ->
                    each.capacity() == Capacity.SPOT
                        ? each
                        : new Placement(each.zone(), fallback, each.why()))
            .filter(each -> search.allows(each.zone(), each.capacity()))
            .toList();
    return open.stream()
        .filter(each -> search.isHinted(each.zone()) && costsTheSame(each, open.get(0)))
        .findFirst()
        .or(() -> open.stream().findFirst());
  }

  private boolean costsTheSame(Placement one, Placement other) {
    Map<String, Price> prices = record.spec().economy().prices();
    return one.capacity() == other.capacity()
        && Objects.equals(prices.get(one.zone().name()), prices.get(other.zone().name()));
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
        since);
  }

  /** With what no other task is told of: repeated refusals, and the preemption of just now. */
  private Map<Zone, ZoneNews> news() {
    Map<Zone, ZoneNews> news = new HashMap<>(seen.news());
    record
        .search()
        .eachLastRefusal()
        .filter(last -> last.capacity() == Capacity.SPOT && last.reason() == Reason.NO_CAPACITY)
        .forEach(
            last ->
                news.put(
                    last.zone(),
                    news.getOrDefault(last.zone(), ZoneNews.NONE)
                        .refusedThroughout(last.since(), last.at())));
    Attempt attempt = record.attempt();
    if (attempt != null && attempt.end() != null && attempt.end().reason() == Reason.PREEMPTED) {
      Zone zone = attempt.launch().placement().zone();
      Instant at = attempt.end().at();
      news.put(
          zone,
          news.getOrDefault(zone, ZoneNews.NONE)
              .preempted(at, Duration.between(attempt.beganAt(), at)));
    }
    return news;
  }
}
