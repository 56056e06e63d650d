package dev.respot.placement;

import static dev.respot.machine.Capacity.ON_DEMAND;
import static dev.respot.machine.Capacity.SPOT;
import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import dev.respot.base.Durations;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.placement.OfferRanking.RankedOffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * Finishes at the lowest cost, by the deadline if there is one. {@link Slack} says what is safe;
 * within that, {@link SpotRiskModel} puts a price on an hour, and a task launches, waits or moves
 * by comparing with it.
 */
final class CostPolicy {
  private final CostPolicyInput policyInput;
  private final List<Pool> pools;
  private final SpotRiskModel riskModel;

  /** Null without a deadline. */
  private final @Nullable Slack slack;

  /** False when every price is the same, which is how "no prices" is said. */
  private final boolean priced;

  /** The prices that are weighed are not the machines' own. */
  private final boolean arePricesAdjusted;

  private final double hourUsd;

  private CostPolicy(CostPolicyInput policyInput, List<RankedOffer> offers) {
    pools = Pools.of(offers, policyInput.speed(), policyInput.zoneStats());
    arePricesAdjusted =
        offers.stream().anyMatch(each -> each.dataUsd() != 0 || each.offer().speed() != null);

    this.policyInput = policyInput;
    riskModel = new SpotRiskModel(policyInput, pools);
    Instant deadline = policyInput.deadline();
    slack = deadline == null ? null : Slack.of(policyInput, deadline);
    hourUsd = slack == null ? riskModel.currentHourUsd() : riskModel.hourUsd(slack.spare());
    priced =
        pools.stream()
            .map(Pool::price)
            .flatMapToDouble(p -> DoubleStream.of(p.spotUsdPerHour(), p.onDemandUsdPerHour()))
            .anyMatch(usd -> usd != riskModel.lastResortUsdPerHour());
  }

  static OfferChoice advise(CostPolicyInput policyInput, List<RankedOffer> offers) {
    if (offers.isEmpty()) {
      // With no zone to ask, as when quota rules them all out, there is no rescue either.
      Instant deadline = policyInput.deadline();
      return new OfferChoice(
          List.of(),
          deadline != null && isAtRisk(policyInput, Slack.of(policyInput, deadline), false));
    }
    CostPolicy policy = new CostPolicy(policyInput, offers);
    HeldMachines running = policyInput.running();
    return new OfferChoice(
        List.copyOf(running == null ? policy.launches() : policy.moves(running)),
        policy.slack != null && isAtRisk(policyInput, policy.slack, policy.allows(ON_DEMAND)));
  }

  private static boolean isAtRisk(CostPolicyInput policyInput, Slack slack, boolean hasOnDemand) {
    HeldMachines running = policyInput.running();
    if (running != null && running.capacity() == ON_DEMAND) {
      return !slack.finishesOn(running);
    }
    boolean safeOnSpot =
        running == null ? slack.allowsSpotLaunch() : slack.survivesPreemption(running);
    return !safeOnSpot && !(hasOnDemand && slack.allowsOnDemandLaunch());
  }

  private List<ChosenOffer> launches() {
    if (!allows(SPOT)) {
      return onDemand("the task does not use Spot");
    }
    if (slack == null) {
      return launchesAtOnce();
    }
    List<ChosenOffer> tries = new ArrayList<>();
    if (!slack.allowsSpotLaunch()) {
      tries.addAll(
          onDemand(
              slack.allowsOnDemandLaunch()
                  ? slackWords() + " is too little to risk a preemption"
                  : "the task will be at least %s late"
                      .formatted(Durations.format(policyInput.changeover().minus(slack.total())))));
      String why = allows(ON_DEMAND) ? "on-demand was refused" : "on-demand is not allowed";
      spotPools().forEach(pool -> tries.add(place(pool, SPOT, why + ", with " + slackWords())));
      return tries;
    }
    boolean mustStart = !slack.allowsWaiting();
    boolean worthAnyPrice = priced && hourUsd >= riskModel.lastResortUsdPerHour();
    for (Pool pool : spotPools()) {
      double usd = pool.spotUsd();
      if (!priced) {
        tries.add(place(pool, SPOT, "it is the first of the task's zones with capacity"));
      } else if (usd < riskModel.lastResortUsdPerHour() || !allows(ON_DEMAND)) {
        if (usd <= hourUsd || worthAnyPrice) {
          tries.add(place(pool, SPOT, "it is the best offer, and " + ceilingWords()));
        } else if (mustStart) {
          tries.add(place(pool, SPOT, slackWords() + " is too little to wait for a better offer"));
        }
      }
    }
    if (mustStart) {
      tries.addAll(onDemand("Spot was refused, and " + slackWords() + " is too little to wait"));
    } else if (worthAnyPrice) {
      tries.addAll(onDemand("no cheaper Spot is to be had, and " + ceilingWords()));
    }
    return tries;
  }

  /** With no deadline it never waits for a price. {@link FallbackRules} end a wait for Spot. */
  private List<ChosenOffer> launchesAtOnce() {
    List<ChosenOffer> spot =
        spotPools().stream()
            .filter(pool -> !priced || !allows(ON_DEMAND) || riskModel.pays(pool))
            .map(pool -> place(pool, SPOT, "it is the best offer that has not refused"))
            .toList();
    return spot.isEmpty()
        ? onDemand("Spot would cost more, once its preemptions are counted")
        : spot;
  }

  private List<ChosenOffer> moves(HeldMachines running) {
    if (slack != null && running.capacity() == SPOT && !slack.survivesPreemption(running)) {
      // Once even a move would be late, the machines in hand are the best hope.
      return slack.allowsOnDemandLaunch()
          ? onDemand(slackWords() + " would not cover a preemption")
          : List.of();
    }
    if (!allows(SPOT) || (slack != null && !slack.allowsSpotLaunch())) {
      return List.of();
    }
    return priced ? movesThatPay(running) : returnsToSpot(running);
  }

  private List<ChosenOffer> movesThatPay(HeldMachines running) {
    Pool current = pools.stream().filter(pool -> pool.holds(running)).findFirst().orElse(null);
    if (current == null) {
      return List.of();
    }
    double usdNow = current.price().usdPerHour(running.capacity());
    List<ChosenOffer> tries = new ArrayList<>();
    for (Pool pool : spotPools()) {
      double stay = riskModel.stayHours(pool);
      double saving = (usdNow - pool.spotUsd()) * stay;
      double hoursLost =
          SpotRiskModel.hours(policyInput.changeover())
              + riskModel.extraPreemptions(running, current, pool)
                  * SpotRiskModel.hours(policyInput.lostOnPreemption());
      double cost = hourUsd * hoursLost + policyInput.moveUsdTo(pool.zone());
      if (saving > cost && (slack != null || isWorthTrying(running, pool))) {
        String why =
            "leaving %s an hour should save %s over %s, and the move costs %s"
                .formatted(
                    usd(usdNow),
                    usd(saving),
                    Durations.format(Duration.ofMinutes((long) Math.ceil(stay * 60))),
                    usd(cost));
        tries.add(place(pool, SPOT, why));
      }
    }
    return tries;
  }

  /**
   * With no deadline, a small saving does not bring a task straight back to where it was preempted.
   */
  private boolean isWorthTrying(HeldMachines running, Pool pool) {
    Instant preempted = pool.zoneStats().lastPreemptedAt();
    boolean isCalm =
        preempted == null
            || !policyInput.now().isBefore(preempted.plus(Timings.GOOGLE_CLOUD.zoneCooldown()));
    return riskModel.pays(pool) && (isCalm || running.capacity() != SPOT);
  }

  /** Without prices, on-demand is left only if slack has come back, as with a later deadline. */
  private List<ChosenOffer> returnsToSpot(HeldMachines running) {
    Duration margin = policyInput.setback().plus(policyInput.lookEvery());
    if (running.capacity() == SPOT
        || policyInput.workLeft().compareTo(margin) <= 0
        || (slack != null && slack.spare().compareTo(margin) < 0)) {
      return List.of();
    }
    String why = "on-demand is not needed with " + slackWords();
    return spotPools().stream().map(pool -> place(pool, SPOT, why)).toList();
  }

  /** Best first. The sort is stable, so ties keep the user's order. */
  private List<Pool> spotPools() {
    List<Pool> best = usableAs(SPOT);
    if (priced && !policyInput.keepsOrder()) {
      best.sort(comparingDouble(pool -> riskModel.riskedUsdPerHour(pool, hourUsd)));
    }
    return best;
  }

  private List<ChosenOffer> onDemand(String because) {
    if (!allows(ON_DEMAND)) {
      return List.of();
    }
    List<Pool> best = usableAs(ON_DEMAND);
    if (priced) {
      double hours = SpotRiskModel.hours(policyInput.workLeft().plus(policyInput.changeover()));
      best.sort(
          comparingDouble(
              pool ->
                  pool.price().onDemandUsdPerHour() * hours + policyInput.moveUsdTo(pool.zone())));
    }
    return best.stream().map(pool -> place(pool, ON_DEMAND, because)).toList();
  }

  private ChosenOffer place(Pool pool, Capacity capacity, String because) {
    Offer offer = requireNonNull(pool.offers().get(capacity));
    String kind = capacity == SPOT ? "Spot" : "On-demand";
    String at = priced ? " at " + usd(pool.price().usdPerHour(capacity)) + " an hour" : "";
    String why = kind + " in " + pool.zone() + at + ", since " + because + ".";
    if (priced && !offer.isPriced()) {
      why += " Its price is not known, so it was taken to be high.";
    } else if (priced && arePricesAdjusted) {
      why +=
          " Those prices allow for speed and moving data; the machines cost %s an hour."
              .formatted(usd(offer.usdPerHour()));
    }
    return new ChosenOffer(offer, why);
  }

  private String ceilingWords() {
    String ceiling =
        hourUsd >= riskModel.lastResortUsdPerHour() ? "any price" : "up to " + usd(hourUsd);
    return "with " + slackWords() + " " + ceiling + " beats waiting";
  }

  private String slackWords() {
    if (slack == null) {
      return "no deadline";
    }
    return slack.total().isNegative() ? "no slack" : Durations.format(slack.total()) + " of slack";
  }

  private boolean allows(Capacity capacity) {
    return policyInput.allowed().contains(capacity);
  }

  private List<Pool> usableAs(Capacity capacity) {
    return pools.stream()
        .filter(pool -> pool.offers().containsKey(capacity))
        .collect(toCollection(ArrayList::new));
  }

  private static String usd(double usd) {
    return String.format(Locale.ROOT, "$%.2f", usd);
  }
}
