package dev.respot.backtest;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.ChosenOffer;
import dev.respot.placement.CostPolicyInput;
import dev.respot.placement.HeldMachines;
import dev.respot.placement.OfferRanking.RankedOffer;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.placement.ZoneStats;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plays one job against traces, with a decision at the start of every tick. Refusals are instant, a
 * preemption loses no work, and on-demand never runs out.
 */
public final class Backtest {
  private final Market market;
  private final Job job;
  private final List<RankedOffer> offers;
  private final int endTick;
  private final Map<Zone, ZoneStats> zoneStats = new HashMap<>();
  private final List<Schedule.Run> runs = new ArrayList<>();
  private Duration workLeft;
  private int preemptions;
  private int fruitless;
  private CapacitySearch search = CapacitySearch.NEW;
  private @Nullable Held held;

  private record Held(Placement placement, int fromTick) {}

  private Backtest(Market market, Job job, int endTick) {
    this.market = market;
    this.job = job;
    this.endTick = endTick;
    offers = market.offers();
    workLeft = job.work();
  }

  /**
   * The machines that the strategy uses.
   *
   * @throws BadInput if the job cannot meet its deadline, or that lies outside the traces
   */
  public static Schedule run(Market market, Job job, int startTick, Strategy strategy) {
    check(market, job, startTick);
    Backtest backtest =
        new Backtest(
            market,
            job,
            job.deadline() == null
                ? market.ticks()
                : startTick + (int) market.ticksIn(job.deadline()));
    for (int tick = startTick; tick < backtest.endTick; tick++) {
      backtest.preempt(tick);
      backtest.decide(strategy, tick);
      if (backtest.workFinishes(tick)) {
        backtest.release(tick + 1);
        return new Schedule(startTick, List.copyOf(backtest.runs));
      }
    }
    if (job.deadline() == null) {
      throw new BadInput(
          "from tick %d, the traces end before the work does; start earlier, or lower --work"
              .formatted(startTick));
    }
    throw new IllegalStateException("missed the deadline from tick " + startTick + ": " + job);
  }

  private static void check(Market market, Job job, int startTick) {
    Duration needed = job.work().plus(job.changeover());
    Duration allowed = requireNonNullElse(job.deadline(), needed.plus(market.tick()));
    long ticks = market.ticksIn(allowed);
    if (needed.compareTo(market.tick().multipliedBy(ticks)) > 0) {
      throw new BadInput(
          ("the work and one changeover take %ds, and the deadline allows %d whole ticks of %ds;"
                  + " raise --deadline or lower --work")
              .formatted(needed.toSeconds(), ticks, market.tick().toSeconds()));
    } else if (ticks > market.ticks()) {
      throw new BadInput(
          "the %s is %s and the traces cover %s; lower --%1$s"
              .formatted(
                  job.deadline() == null ? "work" : "deadline",
                  Durations.format(requireNonNullElse(job.deadline(), job.work())),
                  Durations.format(market.tick().multipliedBy(market.ticks()))));
    } else if (startTick < 0 || startTick + ticks > market.ticks()) {
      throw new BadInput(
          "--start-ticks: from %d, %d ticks do not fit in the traces' %d; start from 0 to %d"
              .formatted(startTick, ticks, market.ticks(), market.ticks() - ticks));
    }
  }

  private void preempt(int tick) {
    if (held != null && isOut(held.placement(), tick)) {
      Zone zone = held.placement().zone();
      Duration lasted = market.tick().multipliedBy(tick - held.fromTick());
      zoneStats.put(zone, statsOf(zone).preempted(time(tick), lasted));
      preemptions++;
      fruitless++;
      release(tick);
    }
  }

  private CostPolicyInput policyInput(int tick) {
    HeldMachines running =
        held == null
            ? null
            : new HeldMachines(
                held.placement().zone(), held.placement().capacity(), time(held.fromTick()), null);
    Zone lastZone = runs.isEmpty() ? null : runs.get(runs.size() - 1).placement().zone();
    return new CostPolicyInput(
        time(tick),
        job.deadline() == null ? null : time(endTick),
        job.deadline() == null
            ? CostPolicyInput.workLeftAfter(job.work().minus(workLeft))
            : workLeft,
        job.changeover(),
        Duration.ZERO,
        1,
        job.egressUsd(),
        offer -> statsOf(offer.zone()),
        running == null ? lastZone : running.zone(),
        running,
        Set.of(Capacity.SPOT, Capacity.ON_DEMAND),
        market.tick(),
        false);
  }

  /** One round of requests, in which no place is asked twice. */
  private void decide(Strategy strategy, int tick) {
    if (held == null) {
      search = search.withSince(requireNonNullElse(search.since(), time(tick)));
    }
    CostPolicyInput policyInput = policyInput(tick);
    boolean hasSaved = workLeft.compareTo(job.work()) < 0;
    List<ChosenOffer> tries;
    do {
      tries =
          strategy.tries(
              offers, policyInput, new Strategy.Past(preemptions, fruitless, hasSaved, search));
    } while (!launch(tries, tick) && job.deadline() == null && !tries.isEmpty());
    search =
        held != null
            ? CapacitySearch.NEW
            : search.withRefused(List.of()).withRounds(search.rounds() + 1);
  }

  private boolean launch(List<ChosenOffer> tries, int tick) {
    for (ChosenOffer chosen : tries) {
      Placement placement = chosen.placement();
      Zone zone = placement.zone();
      if (isOut(placement, tick)) {
        zoneStats.put(zone, statsOf(zone).refused(time(tick)));
        search =
            search.refusedAt(placement, Refusal.inZone(Reason.NO_CAPACITY, "the trace says so"));
        continue;
      }
      if (placement.capacity() == Capacity.SPOT) {
        zoneStats.put(zone, statsOf(zone).granted(time(tick)));
      }
      release(tick);
      held = new Held(placement, tick);
      return true;
    }
    return false;
  }

  private boolean workFinishes(int tick) {
    if (held == null) {
      return false;
    }
    Duration warm = Duration.between(time(held.fromTick()).plus(job.changeover()), time(tick + 1));
    if (warm.compareTo(Duration.ZERO) > 0) {
      fruitless = 0;
      workLeft = workLeft.minus(warm.compareTo(market.tick()) < 0 ? warm : market.tick());
    }
    return workLeft.compareTo(Duration.ZERO) <= 0;
  }

  private void release(int tick) {
    if (held != null) {
      runs.add(new Schedule.Run(held.placement(), held.fromTick(), tick));
      held = null;
    }
  }

  private boolean isOut(Placement placement, int tick) {
    return placement.capacity() == Capacity.SPOT && market.trace(placement.zone()).out().get(tick);
  }

  private ZoneStats statsOf(Zone zone) {
    return zoneStats.getOrDefault(zone, ZoneStats.NONE);
  }

  private Instant time(int tick) {
    return Instant.EPOCH.plus(market.tick().multipliedBy(tick));
  }
}
