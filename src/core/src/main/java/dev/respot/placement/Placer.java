package dev.respot.placement;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Durations;
import dev.respot.cloud.Zone;
import dev.respot.placement.Standings.Standing;
import dev.respot.task.Policy;
import dev.respot.task.Timings;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Chooses the zone and capacity of a task's next launch. */
public final class Placer {
  /** What placement knows of a task. */
  public record Request(List<Zone> zones, Policy policy, int preemptions, Search search) {}

  /** A capacity that the policy allows now, and why. */
  private record Allowed(Capacity capacity, String why) {}

  private Placer() {}

  /** Empty when every zone has refused in this round. */
  public static Optional<Placement> place(Request request, Timings timings, Instant now) {
    List<Zone> zones = byPromise(request, timings, now);
    for (Allowed allowed : capacities(request, now)) {
      for (Zone zone : zones) {
        if (request.search().allows(zone, allowed.capacity())) {
          String why = allowed.why() + " in " + zone + ", " + whyZone(request, zone, zones);
          return Optional.of(new Placement(zone, allowed.capacity(), why, null));
        }
      }
    }
    return Optional.empty();
  }

  /** The best of these offers that has not refused in this round, on a capacity that is due. */
  public static Optional<Placement> place(Request request, List<Standing> ranked, Instant now) {
    for (Allowed allowed : capacities(request, now)) {
      List<Standing> rivals =
          ranked.stream().filter(each -> each.offer().capacity() == allowed.capacity()).toList();
      for (Standing standing : rivals) {
        Offer offer = standing.offer();
        if (request.search().allows(offer.zone(), offer.capacity(), offer.pool())) {
          String price =
              offer.isPriced()
                  ? String.format(Locale.ROOT, " at $%.2f an hour", offer.usdPerHour())
                  : "";
          return Optional.of(
              offer.placed(
                  allowed.why()
                      + " in "
                      + offer.zone()
                      + price
                      + ", "
                      + whyOffer(request, standing, rivals)));
        }
      }
    }
    return Optional.empty();
  }

  /** One of the policy's triggers has fired. */
  public static boolean hasFallenBack(Request request, Instant now) {
    return request.policy().fallsBackAfter(request.preemptions())
        || fallbackAt(request).filter(at -> !now.isBefore(at)).isPresent();
  }

  /** When to begin the next round: after a back-off, or sooner if on-demand opens up. */
  public static Instant retryAt(Request request, Timings timings, Instant now) {
    Instant afterBackoff = now.plus(timings.backoffAfter(request.search().rounds()));
    return fallbackAt(request)
        .filter(now::isBefore)
        .filter(afterBackoff::isAfter)
        .orElse(afterBackoff);
  }

  private static List<Allowed> capacities(Request request, Instant now) {
    Policy policy = request.policy();
    Capacity fallback = policy.fallback();
    Allowed spot = new Allowed(Capacity.SPOT, "Spot");
    if (fallback == null) {
      return policy.spot() ? List.of(spot) : List.of();
    }
    Allowed byPolicy = new Allowed(fallback, "By the task's policy, " + fallback.words());
    Allowed spotInstead =
        new Allowed(Capacity.SPOT, "No zone granted " + fallback.words() + ", so Spot");
    int count = request.preemptions();
    if (!policy.spot()) {
      return List.of(byPolicy);
    } else if (policy.fallsBackAfter(count)) {
      String why =
          "Preempted " + (count == 1 ? "once" : count + " times") + ", so " + fallback.words();
      return List.of(count == 0 ? byPolicy : new Allowed(fallback, why), spotInstead);
    } else if (fallbackAt(request).filter(at -> !now.isBefore(at)).isPresent()) {
      String waited = Durations.format(requireNonNull(policy.onDemandAfterWaiting()));
      Allowed late =
          new Allowed(fallback, "No Spot capacity for " + waited + ", so " + fallback.words());
      // However short the wait, every zone is asked for Spot once.
      return request.search().rounds() > 0 ? List.of(late, spotInstead) : List.of(spot, late);
    }
    return List.of(spot);
  }

  private static Optional<Instant> fallbackAt(Request request) {
    Duration wait = request.policy().onDemandAfterWaiting();
    Instant since = request.search().shortSince();
    return wait == null || since == null || request.policy().fallback() == null
        ? Optional.empty()
        : Optional.of(since.plus(wait));
  }

  /** The user's order, but Google's hints first and the zones that lately preempted us last. */
  private static List<Zone> byPromise(Request request, Timings timings, Instant now) {
    Instant cooled = now.minus(timings.zoneCooldown());
    Function<Zone, Instant> lastPreempted =
        zone -> {
          Instant at = request.search().preemptedAt().getOrDefault(zone.name(), cooled);
          return at.isAfter(cooled) ? at : cooled;
        };
    return request.zones().stream()
        .sorted(comparing(lastPreempted).thenComparing(zone -> !request.search().isHinted(zone)))
        .toList();
  }

  private static String whyOffer(Request request, Standing chosen, List<Standing> rivals) {
    Double usd = chosen.workUsd();
    if (rivals.size() == 1) {
      return "the only offer.";
    } else if (!chosen.equals(rivals.get(0))) {
      return "the best offer that has not refused.";
    } else if (!request.zones().isEmpty()) {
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

  private static String whyZone(Request request, Zone zone, List<Zone> order) {
    if (order.size() == 1) {
      return "the task's only zone.";
    } else if (request.search().isHinted(zone)) {
      return "where Google says there is capacity.";
    } else if (!zone.equals(order.get(0))) {
      return "the next zone that has not refused.";
    } else if (!zone.equals(request.zones().get(0))) {
      return "since " + order.get(order.size() - 1) + " preempted the task lately.";
    }
    return "the task's first choice.";
  }
}
