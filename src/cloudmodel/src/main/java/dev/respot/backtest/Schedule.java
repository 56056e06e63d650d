package dev.respot.backtest;

import dev.respot.machine.Capacity;
import dev.respot.placement.Placement;
import java.util.List;

/** The machines that one job used, from its start to the end of its work. */
public record Schedule(int startTick, List<Run> runs) {
  /** One machine. Ticks are the trace's, and {@code toTick} is exclusive. */
  public record Run(Placement placement, int fromTick, int toTick) {}

  /** Every tick that a machine was held, the last included, and every change of region. */
  public double usd(Market market, Job job) {
    double tickHours = market.tick().toSeconds() / 3600.0;
    double usd = 0;
    String region = runs.get(0).placement().zone().region();
    for (Run run : runs) {
      Placement placement = run.placement();
      double usdPerHour = market.trace(placement.zone()).price().usdPerHour(placement.capacity());
      usd += usdPerHour * tickHours * (run.toTick() - run.fromTick());
      usd += placement.zone().region().equals(region) ? 0 : job.egressUsd();
      region = placement.zone().region();
    }
    return usd;
  }

  public int ticksTaken() {
    return runs.get(runs.size() - 1).toTick() - startTick;
  }

  public int ticksOn(Capacity capacity) {
    return runs.stream()
        .filter(run -> run.placement().capacity() == capacity)
        .mapToInt(run -> run.toTick() - run.fromTick())
        .sum();
  }
}
