package dev.respot.placement;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.respot.machine.Capacity;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * The cost policy's guesses: how long Spot machines last, and what an hour is worth. A wrong guess
 * costs money, never the deadline. Times are in hours.
 */
final class SpotRiskModel {
  /** In a calm market machines last half a day, since demand peaks daily. */
  private static final double CALM_LIFE_HOURS = 12;

  /** A market whose machines last less than this is rough. */
  private static final double ROUGH_LIFE_HOURS = 3;

  /**
   * Capacity flickers at an outage's edge: this share of a usual life after trouble, a zone is half
   * trusted.
   */
  private static final double SETTLE_SHARE = 1.0 / 6;

  /** Knowing nothing of a zone, it is as likely to be out as not. */
  private static final double OUT_SHARE = 0.5;

  /** Keeps ratios finite when a changeover is free, or the work has outrun its estimate. */
  private static final double LEAST_HOURS = 1.0 / 60;

  private final CostPolicyInput policyInput;
  private final List<Pool> pools;
  private final double work;
  private final List<Pool> bySpotPrice;

  /** The price of having no slack: on-demand's, which stands for lateness if it is not allowed. */
  private final double lastResort;

  private final double cheapest;

  /** How long this market's machines last. Beside a pool's own lives, it weighs as one. */
  private final double usualLife;

  SpotRiskModel(CostPolicyInput policyInput, List<Pool> pools) {
    this.policyInput = policyInput;
    this.pools = pools;
    work = Math.max(hours(policyInput.workLeft()), LEAST_HOURS);
    bySpotPrice =
        pools.stream()
            .filter(pool -> pool.offers().containsKey(Capacity.SPOT))
            .sorted(comparingDouble(Pool::spotUsd))
            .toList();
    lastResort =
        pools.stream().mapToDouble(pool -> pool.price().onDemandUsdPerHour()).min().orElseThrow();
    cheapest = step(0);
    usualLife = usualLifeHours();
  }

  /**
   * A market is calm until its lives say otherwise. They are pooled, since the slack would be gone
   * before each pool had shown its own. The worst pool is left out: one that flickers says nothing
   * of the others.
   */
  private double usualLifeHours() {
    List<ZoneStats> comparable =
        bySpotPrice.stream()
            .map(Pool::zoneStats)
            .filter(zoneStats -> zoneStats.countsAt(policyInput.now()))
            .sorted(
                comparingDouble(
                    zoneStats ->
                        zoneStats.heldHours() - ROUGH_LIFE_HOURS * zoneStats.preemptions()))
            .skip(1)
            .toList();
    int preemptions = comparable.stream().mapToInt(ZoneStats::preemptions).sum();
    double held = comparable.stream().mapToDouble(ZoneStats::heldHours).sum();
    HeldMachines running = policyInput.running();
    if (running != null && running.capacity() == Capacity.SPOT) {
      held += hoursSince(running.since());
    }
    // The threshold weighs as two more lives, so that the first few losses do not say too much.
    double life = (held + 2 * ROUGH_LIFE_HOURS) / (preemptions + 2);
    return life < ROUGH_LIFE_HOURS ? life : CALM_LIFE_HOURS;
  }

  static double hours(Duration duration) {
    return duration.toMillis() / 3_600_000.0;
  }

  double lastResortUsdPerHour() {
    return lastResort;
  }

  /**
   * What an hour of progress is worth with this much slack to spare: the highest price at which
   * working beats waiting, and the price of each hour of a changeover.
   */
  double hourUsd(Duration spare) {
    double spareHours = Math.max(0, hours(spare));
    return cheapest + outageUsd(spareHours) + strandingUsd(spareHours);
  }

  /** The same without a deadline: what the task pays now, or else the least that it could. */
  double currentHourUsd() {
    HeldMachines running = policyInput.running();
    return pools.stream()
        .filter(pool -> running != null && pool.holds(running))
        .mapToDouble(pool -> pool.price().usdPerHour(requireNonNull(running).capacity()))
        .findFirst()
        .orElse(cheapest);
  }

  /** Whether an hour of progress there, with its share of the relaunches, beats on-demand. */
  boolean pays(Pool pool) {
    return pool.spotUsd() * (1 + hours(policyInput.setback()) / settledLifeHours(pool))
        < lastResort;
  }

  /** Each step up in price, times the chance that all cheaper zones are out beyond the slack. */
  private double outageUsd(double spare) {
    double usd = 0;
    double allOutShare = 1;
    double allOutFor = Double.POSITIVE_INFINITY;
    for (int i = 0; i < bySpotPrice.size(); i++) {
      allOutShare *= OUT_SHARE;
      // An outage is expected to last as long again as it has.
      allOutFor = Math.min(allOutFor, outHours(bySpotPrice.get(i)));
      double expected = Math.max(work * allOutShare + allOutFor, LEAST_HOURS);
      usd += (step(i + 1) - step(i)) * Math.exp(-spare / expected);
    }
    return usd;
  }

  private double step(int rank) {
    return rank < bySpotPrice.size()
        ? Math.min(bySpotPrice.get(rank).spotUsd(), lastResort)
        : lastResort;
  }

  /**
   * Slack also buys relaunches, and a task with none left ends on demand. So the last one is worth
   * the chance that it is needed, times the hours of on-demand that it then saves.
   */
  private double strandingUsd(double spare) {
    double setback = Math.max(hours(policyInput.setback()), LEAST_HOURS);
    double relaunches = spare / setback;
    double preempted = work / (work + usualLife);
    double needed = Math.pow(preempted, relaunches + 1);
    // The later it is needed, the less work is left for it to save.
    double savedHours = usualLife / (1 + relaunches * (1 - preempted));
    return (lastResort - cheapest) * needed * savedHours / setback;
  }

  /** How long a Spot machine launched there now should last. */
  private double lifeHours(Pool pool) {
    double life = settledLifeHours(pool);
    Instant trouble = pool.zoneStats().lastTroubleAt();
    if (trouble == null) {
      return life;
    }
    double calm = hoursSince(trouble);
    return life * calm / (calm + usualLife * SETTLE_SHARE);
  }

  private double settledLifeHours(Pool pool) {
    ZoneStats zoneStats = pool.zoneStats();
    return zoneStats.countsAt(policyInput.now())
        ? (zoneStats.heldHours() + usualLife) / (zoneStats.preemptions() + 1)
        : usualLife;
  }

  /** How many more preemptions a stay there should bring than keeping the running machines. */
  double extraPreemptions(HeldMachines running, Pool current, Pool pool) {
    double perHourNow = running.capacity() == Capacity.SPOT ? 1 / settledLifeHours(current) : 0;
    return Math.max(0, 1 / lifeHours(pool) - perHourNow) * stayHours(pool);
  }

  /** How long it should be of use: until it is preempted or the work ends. */
  double stayHours(Pool pool) {
    return untilEither(lifeHours(pool));
  }

  /** A zone's Spot price, with the move there and the risk of a relaunch spread over a stay. */
  double riskedUsdPerHour(Pool pool, double hourUsd) {
    double usualStay = untilEither(usualLife);
    double relaunchUsd = hourUsd * hours(policyInput.setback()) + policyInput.moveUsd();
    return pool.spotUsd()
        + policyInput.moveUsdTo(pool.zone()) / usualStay
        + relaunchUsd / (usualStay + lifeHours(pool));
  }

  private double untilEither(double life) {
    return life * work / (life + work);
  }

  private double outHours(Pool pool) {
    Instant since = pool.zoneStats().outAt(policyInput.now());
    return since == null ? 0 : hoursSince(since);
  }

  private double hoursSince(Instant then) {
    return Math.max(hours(Duration.between(then, policyInput.now())), LEAST_HOURS);
  }
}
