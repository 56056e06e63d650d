package dev.respot.backtest;

import dev.respot.machine.Capacity;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Network;
import dev.respot.machine.Quote;
import dev.respot.machine.VmSpecBuilder;
import dev.respot.machine.Zone;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferRanking.RankedOffer;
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
  List<RankedOffer> offers() {
    MachineSpec machine =
        VmSpecBuilder.builder()
            .hardware(Hardware.of("traced"))
            .count(1)
            .network(Network.DEFAULT)
            .build();
    List<RankedOffer> offers = new ArrayList<>();
    for (Trace trace : traces) {
      for (Capacity capacity : List.of(Capacity.SPOT, Capacity.ON_DEMAND)) {
        Offer offer =
            new Offer(machine, trace.zone(), capacity, Quote.of(trace.price()), null, null);
        offers.add(new RankedOffer(offer, 0, offer.usdPerHour(), false));
      }
    }
    return offers;
  }
}
