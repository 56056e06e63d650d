package dev.respot.placement;

import static java.util.Objects.requireNonNull;

import dev.respot.base.Durations;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.task.Policy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Which kinds of capacity a task's own policy allows now.
 *
 * @param preemptions those that count towards the fallback
 * @param areFruitless those are only the last ones in a row that brought no new checkpoint
 */
public record FallbackRules(
    Policy policy, int preemptions, boolean areFruitless, CapacitySearch search) {

  /**
   * For a task with no deadline. Spot pays while a task gets somewhere on it, so unless the task
   * has a trigger of its own, only fruitless preemptions count. They all are if it cannot resume.
   */
  public static FallbackRules withoutDeadline(
      Policy policy, int preemptions, int fruitless, boolean canResume, CapacitySearch search) {
    boolean areFruitless = canResume && !policy.hasTrigger();
    return new FallbackRules(
        policy.withDefaultTriggers(), areFruitless ? fruitless : preemptions, areFruitless, search);
  }

  public FallbackRules withSearch(CapacitySearch other) {
    return new FallbackRules(policy, preemptions, areFruitless, other);
  }

  /** A capacity that the policy allows now, and why. */
  record Allowed(Capacity capacity, String why) {}

  /** One of the policy's triggers has fired. */
  boolean hasFallenBack(Instant now) {
    return policy().fallsBackAfter(preemptions())
        || fallbackAt().filter(at -> !now.isBefore(at)).isPresent();
  }

  /** When to begin the next round: after a back-off, or sooner if on-demand opens up. */
  public Instant retryAt(Timings timings, Instant now) {
    Instant afterBackoff = now.plus(timings.backoffAfter(search().rounds()));
    return fallbackAt().filter(now::isBefore).filter(afterBackoff::isAfter).orElse(afterBackoff);
  }

  List<Allowed> capacities(Instant now) {

    Capacity fallback = policy.fallback();
    Allowed spot = new Allowed(Capacity.SPOT, "Spot");
    if (fallback == null) {
      return policy.spot() ? List.of(spot) : List.of();
    }
    Allowed byPolicy = new Allowed(fallback, "By the task's policy, " + fallback.words());
    Allowed spotInstead =
        new Allowed(Capacity.SPOT, "No zone granted " + fallback.words() + ", so Spot");
    int count = preemptions();
    if (!policy.spot()) {
      return List.of(byPolicy);
    } else if (policy.fallsBackAfter(count)) {
      String why =
          "Preempted "
              + (count == 1 ? "once" : count + " times")
              + (areFruitless ? " in a row with no new checkpoint" : "")
              + ", so "
              + fallback.words();
      return List.of(count == 0 ? byPolicy : new Allowed(fallback, why), spotInstead);
    } else if (fallbackAt().filter(at -> !now.isBefore(at)).isPresent()) {
      String waited = Durations.format(requireNonNull(policy.onDemandAfterWaiting()));
      Allowed late =
          new Allowed(fallback, "No Spot capacity for " + waited + ", so " + fallback.words());
      // However short the wait, every zone is asked for Spot once.
      return search().rounds() > 0 ? List.of(late, spotInstead) : List.of(spot, late);
    }
    return List.of(spot);
  }

  private Optional<Instant> fallbackAt() {
    Duration wait = policy().onDemandAfterWaiting();
    Instant since = search().shortSince();
    return wait == null || since == null || policy().fallback() == null
        ? Optional.empty()
        : Optional.of(since.plus(wait));
  }
}
