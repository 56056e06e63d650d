package dev.respot.placement;

import dev.respot.machine.Capacity;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Network;
import dev.respot.machine.Price;
import dev.respot.machine.Quote;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import dev.respot.placement.OfferRanking.RankedOffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Offers of one machine type. */
final class SampleOffers {
  private static final MachineSpec MACHINE =
      new VmSpec(Hardware.of("e2-small"), 1, Network.DEFAULT, null, false);

  private SampleOffers() {}

  /** On Spot and on demand, in each of those zones. */
  static List<RankedOffer> at(Map<Zone, Price> prices) {
    List<RankedOffer> offers = new ArrayList<>();
    prices.forEach(
        (zone, price) ->
            Stream.of(Capacity.SPOT, Capacity.ON_DEMAND)
                .map(capacity -> new Offer(MACHINE, zone, capacity, Quote.of(price), null, null))
                .forEach(
                    offer -> offers.add(new RankedOffer(offer, 0, offer.usdPerHour(), false))));
    return offers;
  }

  static Function<Offer, ZoneStats> byZone(Map<Zone, ZoneStats> zoneStats) {
    return offer -> zoneStats.getOrDefault(offer.zone(), ZoneStats.NONE);
  }
}
