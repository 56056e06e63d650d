package dev.respot.placement;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Price;
import dev.respot.cloud.Quote;
import dev.respot.cloud.Zone;
import dev.respot.placement.Standings.Standing;
import dev.respot.task.Hardware;
import dev.respot.task.MachineSpec;
import dev.respot.task.Network;
import dev.respot.task.VmSpec;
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
  static List<Standing> at(Map<Zone, Price> prices) {
    List<Standing> offers = new ArrayList<>();
    prices.forEach(
        (zone, price) ->
            Stream.of(Capacity.SPOT, Capacity.ON_DEMAND)
                .map(capacity -> new Offer(MACHINE, zone, capacity, Quote.of(price), null, null))
                .forEach(offer -> offers.add(new Standing(offer, 0, offer.usdPerHour(), false))));
    return offers;
  }

  static Function<Offer, ZoneNews> byZone(Map<Zone, ZoneNews> news) {
    return offer -> news.getOrDefault(offer.zone(), ZoneNews.NONE);
  }
}
