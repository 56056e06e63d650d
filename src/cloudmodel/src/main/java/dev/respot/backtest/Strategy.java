package dev.respot.backtest;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.respot.machine.Capacity;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.ChosenOffer;
import dev.respot.placement.CostPolicyInput;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.OfferRanking.RankedOffer;
import dev.respot.task.Policy;
import java.util.List;
import java.util.Set;

/** A way to choose machines. It is told what a task would know, and never sees the trace. */
@FunctionalInterface
public interface Strategy {
  List<ChosenOffer> tries(List<RankedOffer> offers, CostPolicyInput policyInput, int preemptions);

  /** The policy that production runs. */
  static Strategy respot() {
    return (offers, policyInput, preemptions) -> choose(offers, policyInput);
  }

  static Strategy alwaysOnDemand() {
    return fallbackAfter(0);
  }

  /**
   * The cheapest Spot with capacity, and on-demand for good after so many preemptions. It never
   * moves by choice. It has respot's safety net, so that costs are compared at the same deadline.
   */
  static Strategy fallbackAfter(int limit) {
    return (offers, policyInput, preemptions) -> {
      if (policyInput.running() != null) {
        return List.of();
      }
      CostPolicyInput onDemand = policyInput.withAllowed(Set.of(Capacity.ON_DEMAND));
      if (preemptions >= limit) {
        return choose(offers, onDemand);
      }
      // Without prices the policy follows the zones' order.
      List<RankedOffer> cheapestFirst =
          offers.stream()
              .sorted(
                  comparingDouble(each -> requireNonNull(each.offer().quote().spotUsdPerHour())))
              .map(Strategy::unpriced)
              .toList();
      return choose(cheapestFirst, policyInput).stream()
          .map(
              chosen ->
                  chosen.offer().capacity() == Capacity.SPOT
                      ? chosen
                      : choose(offers, onDemand).get(0))
          .toList();
    };
  }

  /** As for a task with a deadline, and no fallback trigger of its own. */
  private static List<ChosenOffer> choose(List<RankedOffer> offers, CostPolicyInput policyInput) {
    Policy policy =
        Policy.DEFAULT.withOnDemandAfterPreemptions(null).withOnDemandAfterWaiting(null);
    return new OfferChooser(
            offers, List.of(), new FallbackRules(policy, 0, CapacitySearch.NEW), policyInput)
        .advise(policyInput.now())
        .tries();
  }

  private static RankedOffer unpriced(RankedOffer priced) {
    Offer offer = priced.offer();
    return new RankedOffer(
        new Offer(offer.machine(), offer.zone(), offer.capacity(), null, null, null),
        0,
        null,
        false);
  }
}
