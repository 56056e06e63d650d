package dev.respot.placement;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.placement.OfferRanking.RankedOffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the offers to ask for. Every launch, every move and the backtest come through here.
 *
 * @param ranked the task's offers, best first
 * @param zones as the task lists them; empty if it does not
 * @param policyInput for the cost policy; null if that does not place the task
 */
public record OfferChooser(
    List<RankedOffer> ranked,
    List<Zone> zones,
    FallbackRules rules,
    @Nullable CostPolicyInput policyInput) {
  /** Leaves out what has been refused in this round. */
  public OfferChoice advise(Instant now) {
    return isPlanned(now)
        ? byCost(requireNonNull(policyInput))
        : new OfferChoice(byRank(now), false);
  }

  /** A fallback trigger wins over the cost policy. */
  public boolean isPlanned(Instant now) {
    return policyInput != null && !rules.hasFallenBack(now);
  }

  private List<ChosenOffer> byRank(Instant now) {
    for (FallbackRules.Allowed allowed : rules.capacities(now)) {
      List<RankedOffer> rivals =
          ranked.stream().filter(each -> each.offer().capacity() == allowed.capacity()).toList();
      for (RankedOffer rankedOffer : rivals) {
        Offer offer = rankedOffer.offer();
        if (rules.search().allows(offer)) {
          String price =
              offer.isPriced()
                  ? String.format(Locale.ROOT, " at $%.2f an hour", offer.usdPerHour())
                  : "";
          return List.of(
              new ChosenOffer(
                  offer,
                  allowed.why() + " in " + offer.zone() + price + ", " + why(rankedOffer, rivals)));
        }
      }
    }
    return List.of();
  }

  private OfferChoice byCost(CostPolicyInput given) {
    double speed = plannedSpeed(given);
    CostPolicyInput planned = given.atSpeed(speed);
    OfferChoice advice = byCost(planned, offer -> offer.workPerHour() >= speed);
    List<ChosenOffer> tries = new ArrayList<>(advice.tries());
    if (!planned.canFinish() && planned.running() == null) {
      // It will be late whatever it takes, and a slow machine is better than none.
      tries.addAll(byCost(planned, offer -> offer.workPerHour() < speed).tries());
    }
    tries.removeIf(each -> !rules.search().allows(each.offer()));
    // Google's hint of a zone with capacity breaks a tie for the first place.
    tries.stream()
        .filter(
            each ->
                rules.search().isHinted(each.offer().zone())
                    && costsTheSame(each.offer(), tries.get(0).offer()))
        .findFirst()
        .ifPresent(
            hinted -> {
              tries.remove(hinted);
              tries.add(0, hinted);
            });
    return new OfferChoice(List.copyOf(tries), advice.deadlineAtRisk());
  }

  private OfferChoice byCost(CostPolicyInput planned, Predicate<Offer> wanted) {
    List<RankedOffer> some = ranked.stream().filter(each -> wanted.test(each.offer())).toList();
    boolean hasFallback = some.stream().anyMatch(each -> each.offer().capacity() != Capacity.SPOT);
    return CostPolicy.advise(
        planned.withAllowed(
            planned.allowed().stream()
                .filter(it -> it == Capacity.SPOT || hasFallback)
                .collect(toSet())),
        some);
  }

  /**
   * Slack is counted at one speed, and nothing slower is taken. It is the lowest that leaves some
   * slack, as long as the fallback has machines that fast to rescue the task on.
   */
  private double plannedSpeed(CostPolicyInput given) {
    List<Offer> all = ranked.stream().map(RankedOffer::offer).toList();
    List<Double> speeds = all.stream().map(Offer::workPerHour).distinct().sorted().toList();
    double fastest = speeds.isEmpty() ? 1 : speeds.get(speeds.size() - 1);
    double rescue =
        all.stream()
            .filter(offer -> offer.capacity() != Capacity.SPOT)
            .mapToDouble(Offer::workPerHour)
            .max()
            .orElse(fastest);
    double most = given.atSpeed(rescue).canFinish() ? rescue : fastest;
    return speeds.stream()
        .filter(each -> each < most && given.atSpeed(each).allowsWaiting())
        .findFirst()
        .orElse(most);
  }

  private static boolean costsTheSame(Offer one, Offer other) {
    return one.capacity() == other.capacity() && one.quote().equals(other.quote());
  }

  private String why(RankedOffer chosen, List<RankedOffer> rivals) {
    boolean isOneKind =
        rivals.stream()
            .allMatch(each -> Objects.equals(each.offer().pool(), chosen.offer().pool()));
    if (isOneKind && rivals.size() == zones.size()) {
      return whyZone(
          chosen.offer().zone(), rivals.stream().map(each -> each.offer().zone()).toList());
    }
    Double usd = chosen.workUsd();
    if (rivals.size() == 1) {
      return "the only offer.";
    } else if (!chosen.equals(rivals.get(0))) {
      return "the best offer that has not refused.";
    } else if (!zones.isEmpty()) {
      return "the best offer in the order of the task's zones.";
    } else if (usd == null) {
      return "the first offer, since no price is known.";
    }
    boolean byPriceAlone =
        rivals.stream()
            .allMatch(
                each ->
                    !each.offer().isPriced()
                        || each.offer().usdPerHour() >= chosen.offer().usdPerHour());
    return rivals.stream()
        .filter(each -> each.workUsd() != null && each.workUsd() < usd)
        .findFirst()
        .map(
            each ->
                "since " + each.offer().zone() + ", which is cheaper, is short of capacity lately.")
        .orElse(
            "the cheapest of %d offers%s."
                .formatted(
                    rivals.size(), byPriceAlone ? "" : " once speed and moving data are counted"));
  }

  private String whyZone(Zone zone, List<Zone> order) {
    if (order.size() == 1) {
      return "the task's only zone.";
    } else if (rules.search().isHinted(zone)) {
      return "where Google says there is capacity.";
    } else if (!zone.equals(order.get(0))) {
      return "the next zone that has not refused.";
    } else if (!zone.equals(zones.get(0))) {
      return "since " + order.get(order.size() - 1) + " preempted the task lately.";
    }
    return "the task's first choice.";
  }
}
