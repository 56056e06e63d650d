package dev.respot.sim.backtest;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Capacity;
import dev.respot.placement.ChosenOffer;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.Search;
import dev.respot.placement.Situation;
import dev.respot.placement.Standings.Standing;
import dev.respot.task.Policy;
import java.util.List;
import java.util.Set;

/** A way to choose machines. It is told what a task would know, and never sees the trace. */
@FunctionalInterface
public interface Strategy {
  List<ChosenOffer> tries(List<Standing> offers, Situation situation, int preemptions);

  /** The policy that production runs. */
  static Strategy respot() {
    return (offers, situation, preemptions) -> choose(offers, situation);
  }

  static Strategy alwaysOnDemand() {
    return fallbackAfter(0);
  }

  /**
   * The cheapest Spot with capacity, and on-demand for good after so many preemptions. It never
   * moves by choice. It has respot's safety net, so that costs are compared at the same deadline.
   */
  static Strategy fallbackAfter(int limit) {
    return (offers, situation, preemptions) -> {
      if (situation.running() != null) {
        return List.of();
      }
      Situation onDemand = situation.withAllowed(Set.of(Capacity.ON_DEMAND));
      if (preemptions >= limit) {
        return choose(offers, onDemand);
      }
      // Without prices the policy follows the zones' order.
      List<Standing> cheapestFirst =
          offers.stream()
              .sorted(
                  comparingDouble(each -> requireNonNull(each.offer().quote().spotUsdPerHour())))
              .map(Strategy::unpriced)
              .toList();
      return choose(cheapestFirst, situation).stream()
          .map(
              chosen ->
                  chosen.offer().capacity() == Capacity.SPOT
                      ? chosen
                      : choose(offers, onDemand).get(0))
          .toList();
    };
  }

  /** As for a task with a deadline, and no fallback trigger of its own. */
  private static List<ChosenOffer> choose(List<Standing> offers, Situation situation) {
    Policy policy =
        Policy.DEFAULT.withOnDemandAfterPreemptions(null).withOnDemandAfterWaiting(null);
    return new OfferChooser(offers, List.of(), new FallbackRules(policy, 0, Search.NEW), situation)
        .advise(situation.now())
        .tries();
  }

  private static Standing unpriced(Standing priced) {
    Offer offer = priced.offer();
    return new Standing(
        new Offer(offer.machine(), offer.zone(), offer.capacity(), null, null, null),
        0,
        null,
        false);
  }
}
