package dev.respot.placement;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Orders a task's offers by what a unit of its work would cost on each. */
public final class OfferRanking {
  /**
   * An offer in trouble counts as this many times as dear. So it goes behind other zones, but not
   * behind a far dearer GPU: asking costs only a refusal.
   */
  private static final double TROUBLE_FACTOR = 3;

  /**
   * An offer's place.
   *
   * @param dataUsd what moving the task's data adds to an hour there
   * @param workUsd for the work of one hour at speed 1, with that; null if the price is not known
   * @param isTroubled it is lately out, preempting, or advised against
   */
  public record RankedOffer(
      Offer offer, double dataUsd, @Nullable Double workUsd, boolean isTroubled) {
    private double weight() {
      return workUsd == null
          ? Double.POSITIVE_INFINITY
          : workUsd * (isTroubled ? TROUBLE_FACTOR : 1);
    }
  }

  private final TaskSpec spec;
  private final CapacitySnapshot capacitySnapshot;
  private final DataCost data;
  private final CapacitySearch search;
  private final Instant cooled;
  private final Map<String, Double> dataByRegion = new HashMap<>();

  /** A zone that preempted the task before {@code cooled} is no longer held against it. */
  public OfferRanking(
      TaskSpec spec,
      CapacitySnapshot capacitySnapshot,
      DataCost data,
      CapacitySearch search,
      Instant cooled) {
    this.spec = spec;
    this.capacitySnapshot = capacitySnapshot;
    this.data = data;
    this.search = search;
    this.cooled = cooled;
  }

  public RankedOffer of(Offer offer) {
    Zone zone = offer.zone();
    double dataUsd = dataByRegion.computeIfAbsent(zone.region(), data::usdPerHour);
    Zone last = search.lastZone();
    double moveUsd =
        last == null || last.region().equals(zone.region())
            ? 0
            : data.overAStay(spec.costSpec().egressUsd());
    boolean isTroubled =
        offer.capacity() == Capacity.SPOT
            && (lastPreemptedIn(zone).isAfter(cooled)
                || (spec.regions() != null
                    && capacitySnapshot.statsOf(spec, offer).troubled().contains(zone)));
    Double workUsd =
        offer.isPriced() ? (offer.usdPerHour() + dataUsd + moveUsd) / offer.workPerHour() : null;
    return new RankedOffer(offer, dataUsd, workUsd, isTroubled);
  }

  /**
   * Best first. A task that lists zones keeps their order within each kind of GPU, but Google's
   * hints come first, and zones that lately preempted it last.
   */
  public List<RankedOffer> rank(List<Offer> offers) {
    List<RankedOffer> ranking = offers.stream().map(this::of).toList();
    Set<String> hinted = search.hintedZones();
    return ranking.stream()
        .sorted(
            (spec.regions() == null
                    ? byPool(ranking).thenComparing(each -> lastPreemptedIn(each.offer().zone()))
                    : comparingDouble(RankedOffer::weight))
                .thenComparing(RankedOffer::isTroubled)
                .thenComparing(each -> !hinted.contains(each.offer().zone().name()))
                .thenComparingInt(each -> spec.zones().indexOf(each.offer().zone())))
        .toList();
  }

  private Instant lastPreemptedIn(Zone zone) {
    return Collections.max(List.of(cooled, search.preemptedAt().getOrDefault(zone.name(), cooled)));
  }

  private static Comparator<RankedOffer> byPool(List<RankedOffer> ranking) {
    Function<RankedOffer, String> pool =
        each -> each.offer().pool() + " " + each.offer().capacity();
    Map<String, Double> best = new HashMap<>();
    ranking.forEach(each -> best.merge(pool.apply(each), each.weight(), Math::min));
    return comparingDouble(each -> requireNonNull(best.get(pool.apply(each))));
  }
}
