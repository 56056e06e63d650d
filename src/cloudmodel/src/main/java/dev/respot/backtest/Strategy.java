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
  List<ChosenOffer> tries(List<RankedOffer> offers, CostPolicyInput policyInput, Past past);

  /**
   * What has become of the job so far.
   *
   * @param fruitless the preemptions since it last made progress
   */
  record Past(int preemptions, int fruitless, boolean hasSaved, CapacitySearch search) {}

  /** The policy that production runs. */
  static Strategy respot() {
    return (offers, policyInput, past) ->
        policyInput.deadline() == null
            ? withoutDeadline(Policy.DEFAULT, offers, policyInput, past)
            : choose(offers, policyInput);
  }

  static Strategy alwaysOnDemand() {
    return fallbackAfter(0);
  }

  /**
   * The cheapest Spot with capacity, and on-demand for good after so many preemptions. It never
   * moves by choice. With a deadline it has respot's safety net, so that costs are compared fairly.
   */
  static Strategy fallbackAfter(int limit) {
    Policy own = Policy.DEFAULT.withDefaultTriggers().withOnDemandAfterPreemptions(limit);
    return (offers, policyInput, past) -> {
      if (policyInput.running() != null) {
        return List.of();
      } else if (policyInput.deadline() == null) {
        return withoutDeadline(own, offers, policyInput, past);
      }
      CostPolicyInput onDemand = policyInput.withAllowed(Set.of(Capacity.ON_DEMAND));
      if (past.preemptions() >= limit) {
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
    return new OfferChooser(
            offers,
            List.of(),
            new FallbackRules(Policy.DEFAULT, 0, false, CapacitySearch.NEW),
            policyInput)
        .advise(policyInput.now())
        .tries();
  }

  /**
   * As for a task that names regions. It takes the cheapest offer until the cost policy steps in.
   */
  private static List<ChosenOffer> withoutDeadline(
      Policy policy, List<RankedOffer> offers, CostPolicyInput policyInput, Past past) {
    FallbackRules rules =
        FallbackRules.withoutDeadline(
            policy, past.preemptions(), past.fruitless(), past.hasSaved(), past.search());
    List<RankedOffer> ranked =
        offers.stream().sorted(comparingDouble(each -> each.offer().usdPerHour())).toList();
    OfferChooser chooser =
        new OfferChooser(ranked, List.of(), rules, rules.areFruitless() ? policyInput : null);
    return policyInput.running() == null || chooser.isPlanned(policyInput.now())
        ? chooser.advise(policyInput.now()).tries()
        : List.of();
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
