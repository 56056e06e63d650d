package dev.respot.placement;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.placement.OfferRanking.RankedOffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;

/** Turns a task's offers into the pools that the cost policy weighs. */
final class Pools {
  /** Equal prices are how the policy is told that there are none. */
  private static final Price UNPRICED = new Price(1, 1);

  /** Where no on-demand price is known, lateness or the fallback counts as this times Spot. */
  private static final double LAST_RESORT_FACTOR = 3;

  private Pools() {}

  /**
   * The policy needs a figure for everything, so an unknown price counts as the dearest known one.
   * That orders the offers, and is never billed.
   *
   * @param speed prices are for the work that machines of this speed do in an hour
   */
  static List<Pool> of(
      List<RankedOffer> offers, double speed, Function<Offer, ZoneStats> zoneStats) {
    OptionalDouble spot = dearest(offers, Capacity.SPOT, speed);
    OptionalDouble onDemand = dearest(offers, Capacity.ON_DEMAND, speed);
    boolean usesSpot = offers.stream().anyMatch(each -> each.offer().capacity() == Capacity.SPOT);
    boolean priced = (usesSpot ? spot : onDemand).isPresent();
    double lastResort = onDemand.orElse(spot.orElse(0) * LAST_RESORT_FACTOR);
    List<Pool> pools = new ArrayList<>();
    for (List<RankedOffer> same :
        offers.stream()
            .collect(
                groupingBy(
                    each -> each.offer().zone() + " " + each.offer().pool(),
                    LinkedHashMap::new,
                    toList()))
            .values()) {
      Offer first = same.get(0).offer();
      Price price =
          new Price(
              usd(same, Capacity.SPOT, speed).orElse(spot.orElse(lastResort)),
              usd(same, Capacity.ON_DEMAND, speed).orElse(lastResort));
      Map<Capacity, Offer> usable =
          same.stream().collect(toMap(Pools::side, RankedOffer::offer, (one, other) -> one));
      pools.add(
          new Pool(
              first.zone(),
              first.pool(),
              priced ? price : UNPRICED,
              usable,
              zoneStats.apply(first)));
    }
    return pools;
  }

  /** The policy knows Spot and on-demand, which stands for any fallback. */
  private static Capacity side(RankedOffer rankedOffer) {
    return rankedOffer.offer().capacity() == Capacity.SPOT ? Capacity.SPOT : Capacity.ON_DEMAND;
  }

  /** A pool's Spot and on-demand offers may be of different types. */
  private static OptionalDouble usd(List<RankedOffer> same, Capacity side, double speed) {
    RankedOffer rankedOffer =
        same.stream().filter(each -> side(each) == side).findFirst().orElse(same.get(0));
    Double usd = rankedOffer.offer().quote().usdPerHour(side);
    return usd == null
        ? OptionalDouble.empty()
        : OptionalDouble.of(
            (usd + rankedOffer.dataUsd()) * speed / rankedOffer.offer().workPerHour());
  }

  private static OptionalDouble dearest(List<RankedOffer> offers, Capacity side, double speed) {
    return offers.stream().flatMapToDouble(each -> usd(List.of(each), side, speed).stream()).max();
  }
}
