package dev.respot.backtest;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BacktestTest {
  private static final Duration TICK = ofMinutes(10);
  private static final int TICKS = 120;

  private static Trace trace(int region, double spotUsd, BitSet out) {
    Zone zone = new Zone("us-west" + region + "-a");
    return new Trace(zone.name(), zone, new Price(spotUsd, 60), out);
  }

  private static BitSet outages(Random random) {
    double[] flip = {random.nextDouble() / 5, random.nextDouble() / 3};
    BitSet out = new BitSet();
    boolean isOut = random.nextBoolean();
    for (int tick = 0; tick < TICKS; tick++) {
      isOut ^= random.nextDouble() < flip[isOut ? 1 : 0];
      out.set(tick, isOut);
    }
    return out;
  }

  private static Market market(Random random) {
    List<Trace> traces = new ArrayList<>();
    for (int region = random.nextInt(5); region >= 0; region--) {
      traces.add(trace(region, 10 + random.nextInt(25), outages(random)));
    }
    return new Market(traces, TICK, TICKS);
  }

  private static Job job(Random random) {
    Duration deadline = TICK.multipliedBy(TICKS);
    Duration changeover = ofSeconds(random.nextInt(1500));
    Duration slack = ofSeconds(random.nextInt(1 + random.nextInt(40_000)));
    return new Job(deadline.minus(changeover).minus(slack), deadline, changeover, 1);
  }

  private static List<String> runs(Schedule schedule) {
    return schedule.runs().stream()
        .map(run -> run.placement().zone() + " " + run.fromTick() + "-" + run.toTick())
        .toList();
  }

  @Test
  void billsWholeTicksAChangeoverForEachLaunchAndEachChangeOfRegion() {
    BitSet out = new BitSet();
    out.set(3, TICKS);
    Market market = new Market(List.of(trace(1, 6, out), trace(2, 12, new BitSet())), TICK, TICKS);
    Job job = new Job(ofMinutes(60), ofMinutes(600), ofMinutes(12), 1);

    Schedule fallback = Backtest.run(market, job, 0, Strategy.fallbackAfter(3));
    assertThat(runs(fallback)).containsExactly("us-west1-a 0-3", "us-west2-a 3-9");
    assertThat(fallback.usd(market, job)).isCloseTo(3 * 1 + 6 * 2 + 1, within(1e-9));
    assertThat(Backtest.run(market, job, 0, Strategy.fallbackAfter(1)).ticksOn(Capacity.ON_DEMAND))
        .isEqualTo(6);
    assertThat(Backtest.run(market, job, 0, Strategy.alwaysOnDemand()).usd(market, job))
        .isCloseTo(8 * 10, within(1e-9));
  }

  @Test
  void everyScheduleDoesTheWorkInTimeAndRespotsAreCheapest() {
    List<Strategy> strategies =
        List.of(Strategy.respot(), Strategy.fallbackAfter(3), Strategy.alwaysOnDemand());
    double[] usd = new double[strategies.size()];
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      Market market = market(random);
      Job job = job(random);
      for (int i = 0; i < usd.length; i++) {
        Schedule schedule = Backtest.run(market, job, 0, strategies.get(i));
        assertThat(schedule.ticksTaken()).as("seed %d", seed).isLessThanOrEqualTo(TICKS);
        assertThat(workDone(market, job, schedule))
            .as("seed %d", seed)
            .isGreaterThanOrEqualTo(job.work());
        usd[i] += schedule.usd(market, job);
      }
    }
    assertThat(usd).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void inARoughMarketSpendsItsSlackOnRelaunchesAndNotOnWaiting() {
    Job job = new Job(ofMinutes(1000), TICK.multipliedBy(TICKS), ofMinutes(12), 1);
    int onSpot = 0;
    int onDemand = 0;
    for (int seed = 0; seed < 100; seed++) {
      Schedule schedule = Backtest.run(roughMarket(new Random(seed)), job, 0, Strategy.respot());
      onSpot += schedule.ticksOn(Capacity.SPOT);
      onDemand += schedule.ticksOn(Capacity.ON_DEMAND);
    }
    // Taking this market for calm leaves over a third of the time on demand.
    assertThat((double) onDemand / (onSpot + onDemand)).isLessThan(0.31);
  }

  /** Six zones at prices far apart, whose spells last an hour and a half on average. */
  private static Market roughMarket(Random random) {
    List<Trace> traces = new ArrayList<>();
    for (int region = 0; region < 6; region++) {
      BitSet out = new BitSet();
      boolean isOut = random.nextBoolean();
      for (int tick = 0; tick < TICKS; tick++) {
        isOut ^= random.nextInt(9) == 0;
        out.set(tick, isOut);
      }
      traces.add(trace(region, 15 + 3 * region, out));
    }
    return new Market(traces, TICK, TICKS);
  }

  private static Duration workDone(Market market, Job job, Schedule schedule) {
    Duration done = Duration.ZERO;
    int free = 0;
    for (Schedule.Run run : schedule.runs()) {
      assertThat(run.fromTick()).isBetween(free, run.toTick() - 1);
      free = run.toTick();
      if (run.placement().capacity() == Capacity.SPOT) {
        BitSet out = market.trace(run.placement().zone()).out();
        assertThat(out.get(run.fromTick(), run.toTick()).cardinality()).isZero();
      }
      Duration useful = TICK.multipliedBy(run.toTick() - run.fromTick()).minus(job.changeover());
      done = useful.isNegative() ? done : done.plus(useful);
    }
    return done;
  }

  @Test
  void changingTheFutureChangesNoEarlierChoice() {
    int changedLater = 0;
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Market market = market(random);
      Job job = job(random);
      int cut = random.nextInt(TICKS);
      List<Trace> changed = new ArrayList<>();
      for (Trace trace : market.traces()) {
        BitSet out = (BitSet) trace.out().clone();
        out.flip(cut, TICKS);
        changed.add(new Trace(trace.name(), trace.zone(), trace.price(), out));
      }
      Schedule one = Backtest.run(market, job, 0, Strategy.respot());
      Schedule other = Backtest.run(new Market(changed, TICK, TICKS), job, 0, Strategy.respot());
      assertThat(before(cut, other)).as("seed %d", seed).isEqualTo(before(cut, one));
      changedLater += one.equals(other) ? 0 : 1;
    }
    assertThat(changedLater).isGreaterThan(100);
  }

  private static List<Schedule.Run> before(int cut, Schedule schedule) {
    return schedule.runs().stream()
        .filter(run -> run.fromTick() < cut)
        .map(run -> new Schedule.Run(run.placement(), run.fromTick(), Math.min(cut, run.toTick())))
        .toList();
  }
}
