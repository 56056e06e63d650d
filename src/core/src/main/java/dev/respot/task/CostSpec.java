package dev.respot.task;

import dev.respot.machine.Price;
import dev.respot.machine.Quote;
import dev.respot.machine.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a task knows of time and money.
 *
 * @param deadlineIn as written; it becomes {@code deadline} when the task is accepted
 * @param work how long the whole takes on healthy machines
 * @param steps the last step, from which the work left is learned
 * @param prices by zone name, or by region too in a task without zones; empty if the user gave none
 * @param egressUsd the cost of reading a checkpoint in another region
 * @param changeover from a request to the first useful work; null for the usual
 * @param acceptedPrices by zone name: the catalog's when the task was accepted, so that {@code
 *     maxCostUsd} holds even if the catalog loses them
 * @param footprint null if it is not measured
 */
@RecordBuilder
public record CostSpec(
    @Nullable Instant deadline,
    @Nullable Duration deadlineIn,
    @Nullable Duration work,
    @Nullable Long steps,
    Map<String, Price> prices,
    double egressUsd,
    @Nullable Double maxCostUsd,
    @Nullable Duration changeover,
    @Nullable Map<String, Quote> acceptedPrices,
    @Nullable Footprint footprint)
    implements CostSpecBuilder.With {
  public static final CostSpec NONE = CostSpecBuilder.builder().prices(Map.of()).build();

  /** A zone's own comes before its region's. */
  public Optional<Quote> typedPrice(Zone zone) {
    return Optional.ofNullable(prices.getOrDefault(zone.name(), prices.get(zone.region())))
        .map(Quote::of);
  }

  public Optional<Quote> acceptedPrice(Zone zone) {
    return Optional.ofNullable(acceptedPrices).map(known -> known.get(zone.name()));
  }

  public boolean hasDeadline() {
    return deadline != null || deadlineIn != null;
  }

  /** For machines that cost so many times as much; with no factor, their prices are unknown. */
  public CostSpec scaled(OptionalDouble factor) {
    Map<String, Price> scaled = new TreeMap<>();
    factor.ifPresent(
        times ->
            prices.forEach(
                (zone, price) ->
                    scaled.put(
                        zone,
                        new Price(
                            price.spotUsdPerHour() * times, price.onDemandUsdPerHour() * times))));
    return withPrices(scaled).withAcceptedPrices(null);
  }

  public CostSpec acceptedAt(Instant now) {
    return deadlineIn == null ? this : withDeadline(now.plus(deadlineIn)).withDeadlineIn(null);
  }
}
