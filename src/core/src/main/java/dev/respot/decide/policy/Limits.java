package dev.respot.decide.policy;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.respot.base.Durations;
import dev.respot.machine.Capacity;
import dev.respot.placement.Offer;
import dev.respot.record.Attempt;
import dev.respot.record.Spending;
import dev.respot.record.TaskRecord;
import dev.respot.task.Policy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The user's limits on time and spending, which end an attempt that is otherwise healthy. */
public final class Limits {
  /**
   * A limit that the current attempt is using up.
   *
   * @param endsTask the task cannot go on past it, even on Spot
   */
  public record Limit(Instant reachedAt, String words, boolean endsTask) {}

  private Limits() {}

  /** The limit that the current attempt reaches first. */
  public static Optional<Limit> next(TaskRecord record, Instant now) {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return Optional.empty();
    }
    Policy policy = record.spec().policy();
    Spending used = Spending.of(record, now);
    List<Limit> limits = new ArrayList<>();
    if (policy.maxRunTime() != null) {
      String words = "the task used up policy.maxRunTime, " + Durations.format(policy.maxRunTime());
      limits.add(new Limit(now.plus(policy.maxRunTime().minus(used.total())), words, true));
    }
    if (policy.maxOnDemandTime() != null
        && attempt.launch().placement().capacity() != Capacity.SPOT) {
      String words =
          "the task used up policy.maxOnDemandHours, " + Durations.format(policy.maxOnDemandTime());
      limits.add(
          new Limit(
              now.plus(policy.maxOnDemandTime().minus(used.onDemand())), words, !policy.spot()));
    }
    Offer offer = attempt.launch().offer();
    Double maxCost = record.spec().costSpec().maxCostUsd();
    affordable(record, offer, now)
        .ifPresent(
            left ->
                limits.add(
                    new Limit(
                        now.plus(left),
                        String.format(Locale.ROOT, "the task used up maxCost, $%.2f", maxCost),
                        true)));
    return limits.stream().min(comparing(Limit::reachedAt));
  }

  /** How much longer the offer's machines can be paid for, if maxCost limits that. */
  public static Optional<Duration> affordable(TaskRecord record, Offer offer, Instant now) {
    return Optional.ofNullable(record.spec().costSpec().maxCostUsd())
        .filter(any -> offer.isPriced())
        .map(most -> (most - Spending.of(record, now).usd()) / offer.usdPerHour())
        .map(hours -> Duration.ofSeconds((long) Math.min(1e9, hours * 3600)));
  }

  /** When the running command will have gone too long without a new checkpoint. */
  public static Optional<Instant> checkpointDueAt(TaskRecord record, Attempt attempt) {
    Duration limit = record.spec().policy().noCheckpointFor();
    Instant started = attempt.startedAt();
    if (limit == null || started == null) {
      return Optional.empty();
    }
    Instant advanced = requireNonNullElse(record.progress().advancedAt(), started);
    return Optional.of((advanced.isAfter(started) ? advanced : started).plus(limit));
  }

  /** The policy with no fallback, once its hours are used up. */
  static Policy remaining(TaskRecord record, Instant now) {
    Policy policy = record.spec().policy();
    Duration most = policy.maxOnDemandTime();
    return most != null && Spending.of(record, now).onDemand().compareTo(most) >= 0
        ? policy.withFallback(null)
        : policy;
  }
}
