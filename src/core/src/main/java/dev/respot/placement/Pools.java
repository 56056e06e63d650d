package dev.respot.placement;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Price;
import dev.respot.placement.Standings.Standing;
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
  static List<Pool> of(List<Standing> offers, double speed, Function<Offer, ZoneNews> news) {
    OptionalDouble spot = dearest(offers, Capacity.SPOT, speed);
    OptionalDouble onDemand = dearest(offers, Capacity.ON_DEMAND, speed);
    boolean usesSpot = offers.stream().anyMatch(each -> each.offer().capacity() == Capacity.SPOT);
    boolean priced = (usesSpot ? spot : onDemand).isPresent();
    double lastResort = onDemand.orElse(spot.orElse(0) * LAST_RESORT_FACTOR);
    List<Pool> pools = new ArrayList<>();
    for (List<Standing> same :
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
          same.stream().collect(toMap(Pools::side, Standing::offer, (one, other) -> one));
      pools.add(
          new Pool(
              first.zone(), first.pool(), priced ? price : UNPRICED, usable, news.apply(first)));
    }
    return pools;
  }

  /** The policy knows Spot and on-demand, which stands for any fallback. */
  private static Capacity side(Standing standing) {
    return standing.offer().capacity() == Capacity.SPOT ? Capacity.SPOT : Capacity.ON_DEMAND;
  }

  /** A pool's Spot and on-demand offers may be of different types. */
  private static OptionalDouble usd(List<Standing> same, Capacity side, double speed) {
    Standing standing =
        same.stream().filter(each -> side(each) == side).findFirst().orElse(same.get(0));
    Double usd = standing.offer().quote().usdPerHour(side);
    return usd == null
        ? OptionalDouble.empty()
        : OptionalDouble.of((usd + standing.dataUsd()) * speed / standing.offer().workPerHour());
  }

  private static OptionalDouble dearest(List<Standing> offers, Capacity side, double speed) {
    return offers.stream().flatMapToDouble(each -> usd(List.of(each), side, speed).stream()).max();
  }
}
