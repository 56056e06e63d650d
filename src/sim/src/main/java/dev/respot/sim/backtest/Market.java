package dev.respot.sim.backtest;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Quote;
import dev.respot.cloud.Zone;
import dev.respot.placement.Offer;
import dev.respot.placement.Standings.Standing;
import dev.respot.task.Hardware;
import dev.respot.task.MachineSpec;
import dev.respot.task.Network;
import dev.respot.task.VmSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The traces of the allowed zones, in the user's order.
 *
 * @param ticks the length of the shortest
 */
public record Market(List<Trace> traces, Duration tick, int ticks) {
  public Trace trace(Zone zone) {
    return traces.stream().filter(trace -> trace.zone().equals(zone)).findFirst().orElseThrow();
  }

  /** Whole ticks only: billing and decisions know nothing finer. */
  public long ticksIn(Duration duration) {
    return duration.dividedBy(tick);
  }

  /** A trace names no machine type, so the offers have a stand-in. */
  List<Standing> offers() {
    MachineSpec machine = new VmSpec(Hardware.of("traced"), 1, Network.DEFAULT, null, false);
    List<Standing> offers = new ArrayList<>();
    for (Trace trace : traces) {
      for (Capacity capacity : List.of(Capacity.SPOT, Capacity.ON_DEMAND)) {
        Offer offer =
            new Offer(machine, trace.zone(), capacity, Quote.of(trace.price()), null, null);
        offers.add(new Standing(offer, 0, offer.usdPerHour(), false));
      }
    }
    return offers;
  }
}
