package dev.respot.handler;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.respot.catalog.CatalogSource;
import dev.respot.machine.Capacity;
import dev.respot.placement.CapacitySnapshot;
import dev.respot.placement.Offer;
import dev.respot.placement.Offers;
import dev.respot.ports.Ports;
import dev.respot.store.CapacityLog;
import dev.respot.store.Stores;
import dev.respot.task.TaskSpec;
import java.time.Duration;
import java.util.List;

/**
 * Posts Google's advice against a task's cheapest Spot offers as zone statistics, which all tasks
 * read.
 */
record CapacityAdvice(Ports ports, Stores stores) {
  /** Google ranks nothing, so each zone takes a call of its own. */
  private static final int MAX_OFFERS = 12;

  void ask(TaskSpec spec) {
    CatalogSource source = ports.catalog();
    if (source == null) {
      return;
    }
    List<Offer> cheapest =
        Offers.of(spec, stores.catalog().get()).cheapestOfEachPool().stream()
            .filter(offer -> offer.capacity() == Capacity.SPOT && offer.isPriced())
            .sorted(comparingDouble(offer -> offer.usdPerHour() / offer.workPerHour()))
            .limit(MAX_OFFERS)
            .toList();
    ports
        .fanout()
        .each(
            cheapest,
            offer -> {
              if (source.advisesAgainst(
                  requireNonNull(spec.project()), offer.machine(), offer.zone())) {
                CapacityLog.Item item =
                    new CapacityLog.Item(
                        CapacityLog.What.DOUBTED,
                        offer.zone(),
                        ports.clock().instant(),
                        Duration.ZERO);
                stores
                    .capacity()
                    .post(CapacitySnapshot.subject(spec, offer), item, offer.zone().name());
              }
            });
  }
}
