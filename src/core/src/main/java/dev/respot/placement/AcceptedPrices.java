package dev.respot.placement;

import dev.respot.catalog.Catalog;
import dev.respot.machine.Quote;
import dev.respot.task.CostSpec;
import dev.respot.task.TaskSpec;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * maxCost needs a price for every launch, and a task that names its machine and zones must never
 * wait for the catalog. So such a task keeps the prices that it was accepted with.
 */
public final class AcceptedPrices {
  private AcceptedPrices() {}

  /** An offer whose cost maxCost could not count. */
  public static Optional<Offer> firstUnknown(TaskSpec spec, Catalog catalog) {
    if (spec.costSpec().maxCostUsd() == null) {
      return Optional.empty();
    }
    Offers offers = Offers.of(spec, catalog);
    // An open task goes without those, which matters only if that leaves it none.
    return offers.usable().isEmpty()
        ? offers.leftOut().stream()
            .map(Offers.LeftOut::offer)
            .filter(offer -> !offer.isPriced())
            .findFirst()
        : offers.usable().stream().filter(offer -> !offer.isPriced()).findFirst();
  }

  public static CostSpec kept(TaskSpec spec, Catalog catalog) {
    CostSpec costSpec = spec.costSpec();
    if (costSpec.maxCostUsd() == null || !costSpec.prices().isEmpty() || spec.isOpen()) {
      return costSpec;
    }
    Map<String, Quote> prices = new TreeMap<>();
    Offers.of(spec, catalog)
        .usable()
        .forEach(offer -> prices.putIfAbsent(offer.zone().name(), offer.quote()));
    return costSpec.withAcceptedPrices(prices);
  }
}
