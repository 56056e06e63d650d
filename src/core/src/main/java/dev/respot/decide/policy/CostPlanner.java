package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Effort;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Advice;
import dev.respot.placement.CostPolicy;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import dev.respot.placement.Placer;
import dev.respot.placement.Pools;
import dev.respot.placement.Running;
import dev.respot.placement.Search;
import dev.respot.placement.Situation;
import dev.respot.placement.Standings.Standing;
import dev.respot.placement.ZoneNews;
import dev.respot.task.Economy;
import dev.respot.task.Policy;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a task with a deadline or prices to the cost policy. */
public final class CostPlanner {
  /** How far ahead to weigh a move when nothing is known of the work left. */
  private static final Duration HORIZON = Duration.ofDays(1);

  private final Shortlist offers;
  private final TaskRecord record;
  private final Timings timings;
  private final Instant now;

  public CostPlanner(Shortlist offers) {
    this.offers = offers;
    record = offers.record;
    timings = offers.timings;
    now = offers.seen.now();
  }

  /** Empty when the plain order of offers, or the user's own fallback trigger, is to decide. */
  public Optional<Advice> advice() {
    Economy economy = record.spec().economy();
    Optional<Forecast> forecast = Forecast.of(record, now);
    if (!record.spec().isPlanned()
        || (economy.prices().isEmpty() && forecast.isEmpty())
        || Placer.hasFallenBack(offers.request(), now)) {
      return Optional.empty();
    }
    double speed = plannedSpeed(forecast);
    Advice advice = advise(forecast, speed, offer -> offer.workPerHour() >= speed);
    if (situation(forecast, speed, true).canFinish() || running() != null) {
      return Optional.of(advice);
    }
    // It will be late whatever it takes, and a slow machine is better than none.
    List<Placement> slower = advise(forecast, speed, offer -> offer.workPerHour() < speed).tries();
    return Optional.of(
        new Advice(
            Stream.concat(advice.tries().stream(), slower.stream()).toList(),
            advice.deadlineAtRisk()));
  }

  /**
   * Slack is counted at one speed, and nothing slower is taken. It is the lowest that leaves some
   * slack, as long as the fallback has machines that fast to rescue the task on.
   */
  private double plannedSpeed(Optional<Forecast> forecast) {
    List<Offer> all = offers.ranked().stream().map(Standing::offer).toList();
    List<Double> speeds = all.stream().map(Offer::workPerHour).distinct().sorted().toList();
    double fastest = speeds.isEmpty() ? 1 : speeds.get(speeds.size() - 1);
    double rescue =
        all.stream()
            .filter(offer -> offer.capacity() != Capacity.SPOT)
            .mapToDouble(Offer::workPerHour)
            .max()
            .orElse(fastest);
    double most = situation(forecast, rescue, true).canFinish() ? rescue : fastest;
    return speeds.stream()
        .filter(each -> each < most && situation(forecast, each, true).allowsWaiting())
        .findFirst()
        .orElse(most);
  }

  private Advice advise(Optional<Forecast> forecast, double speed, Predicate<Offer> wanted) {
    List<Standing> some =
        offers.ranked().stream().filter(each -> wanted.test(each.offer())).toList();
    Capacity fallback = offers.request().policy().fallback();
    boolean hasFallback = some.stream().anyMatch(each -> each.offer().capacity() == fallback);
    return CostPolicy.advise(
        situation(forecast, speed, hasFallback), Pools.of(some, speed, this::news));
  }

  private Situation situation(Optional<Forecast> forecast, double speed, boolean hasFallback) {
    Economy economy = record.spec().economy();
    Policy policy = offers.request().policy();
    Effort effort = record.progress().effort();
    Set<Capacity> allowed = EnumSet.noneOf(Capacity.class);
    allowed.addAll(policy.spot() ? Set.of(Capacity.SPOT) : Set.of());
    allowed.addAll(hasFallback ? Set.of(Capacity.ON_DEMAND) : Set.of());
    return new Situation(
        now,
        forecast.isPresent() ? economy.deadline() : null,
        forecast.map(left -> effort.takes(left.fromHere(), speed)).orElse(HORIZON),
        Forecast.changeover(record, timings),
        effort.takes(
            forecast.map(Forecast::atRisk).or(effort::interval).orElse(Duration.ZERO), speed),
        Map.of(),
        economy.egressUsd(),
        Map.of(),
        record.search().lastZone(),
        running(),
        allowed,
        // A launch can take until its limit to be refused, and a loss can take a sweep to be seen.
        timings.launchLimit().plus(timings.surveyEvery()));
  }

  /** The policy's first try that has not been refused in this round; Google's hint breaks ties. */
  public Optional<Placement> firstOpen(Advice advice) {
    Capacity fallback = requireNonNullElse(record.spec().policy().fallback(), Capacity.ON_DEMAND);
    Search search = record.search();
    List<Placement> open =
        advice.tries().stream()
            .map(each -> each.capacity() == Capacity.SPOT ? each : each.withCapacity(fallback))
            .filter(each -> search.allows(each.zone(), each.capacity(), each.pool()))
            .toList();
    return open.stream()
        .filter(each -> search.isHinted(each.zone()) && costsTheSame(each, open.get(0)))
        .findFirst()
        .or(() -> open.stream().findFirst())
        .map(this::explained);
  }

  private boolean costsTheSame(Placement one, Placement other) {
    return one.capacity() == other.capacity()
        && offers.at(one).quote().equals(offers.at(other).quote());
  }

  /**
   * The policy's sentence quotes the prices that it weighed, which may not be the machine's own.
   */
  private Placement explained(Placement placement) {
    Offer offer = offers.at(placement);
    if (!placement.why().contains("$")) {
      return placement;
    } else if (!offer.isPriced()) {
      return placement.withWhy(
          placement.why() + " Its price is not known, so it was taken to be high.");
    }
    return offers.ranked().stream()
            .allMatch(each -> each.dataUsd() == 0 && each.offer().speed() == null)
        ? placement
        : placement.withWhy(
            placement.why()
                + String.format(
                    Locale.ROOT,
                    " Those prices allow for speed and moving data; the machines cost $%.2f an hour.",
                    offer.usdPerHour()));
  }

  private @Nullable Running running() {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return null;
    }
    Placement placement = attempt.launch().placement();
    Duration changeover = Forecast.changeover(record, timings);
    // The policy takes the changeover to be over that long after this time.
    Instant since = attempt.startedAt() == null ? now : attempt.startedAt().minus(changeover);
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
        offers.seen.supply().newsOf(record.spec(), offer).zones().getOrDefault(zone, ZoneNews.NONE);
    Search.LastRefusal last =
        record.search().lastRefusalAt(offer.placed("").withCapacity(Capacity.SPOT)).orElse(null);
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
