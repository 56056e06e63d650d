package dev.respot.decide.policy;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.machine.Capacity;
import dev.respot.placement.Offer;
import dev.respot.record.Attempt;
import dev.respot.record.LimitsUsed;
import dev.respot.record.TaskRecord;
import dev.respot.task.Policy;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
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

  /**
   * What a resumed task goes on with.
   *
   * @param granted each limit that it had reached, and is given again, in words
   */
  public record Renewal(LimitsUsed used, List<String> granted) {
    /** Empty, or the end of a sentence that says why a task runs. */
    public String asClause() {
      return granted.isEmpty()
          ? ""
          : "; it had reached its limit, and is granted another " + String.join(" and ", granted);
    }

    /** Empty, or a sentence with a space before it. */
    public String inWords() {
      return granted.isEmpty()
          ? ""
          : " It had reached its limit, and is granted another "
              + String.join(" and ", granted)
              + ".";
    }
  }

  /** The end of an attempt is dated by other clocks, so a failed task may show a little less. */
  private static final double NEARLY = 0.99;

  private Limits() {}

  /**
   * For a task that goes on with those settings. A limit that they change is never granted anew.
   */
  public static Renewal renew(TaskRecord record, TaskSpec spec, Instant now) {
    LimitsUsed used = LimitsUsed.of(record, now);
    if (record.attempt() != null) {
      return new Renewal(used, List.of());
    }
    double share = record.goal() == TaskState.FAILED ? NEARLY : 1;
    Policy old = record.spec().policy();
    Policy policy = spec.policy();
    List<String> granted = new ArrayList<>();
    Duration most = policy.maxRunTime();
    if (most != null
        && most.equals(old.maxRunTime())
        && used.runTime().toMillis() >= share * most.toMillis()) {
      granted.add(Durations.format(most) + " of policy.maxRunTime");
      used = new LimitsUsed(Duration.ZERO, used.onDemandTime(), used.usd());
    }
    // A task that may use Spot is not stopped by this one.
    most = policy.spot() ? null : policy.maxOnDemandTime();
    if (most != null
        && most.equals(old.maxOnDemandTime())
        && used.onDemandTime().toMillis() >= share * most.toMillis()) {
      granted.add(Durations.format(most) + " of policy.maxOnDemandHours");
      used = new LimitsUsed(used.runTime(), Duration.ZERO, used.usd());
    }
    Double maxCost = spec.costSpec().maxCostUsd();
    if (maxCost != null
        && maxCost.equals(record.spec().costSpec().maxCostUsd())
        && used.usd() >= share * maxCost) {
      granted.add(String.format(Locale.ROOT, "$%.2f of maxCost", maxCost));
      used = new LimitsUsed(used.runTime(), used.onDemandTime(), 0);
    }
    return new Renewal(used, granted);
  }

  /** Such a task would pay for a boot, and fail at once. */
  public static void refuseIfUsedUp(LimitsUsed used, TaskSpec spec) {
    Double maxCost = spec.costSpec().maxCostUsd();
    Duration most = spec.policy().maxRunTime();
    if (maxCost != null && used.usd() >= maxCost) {
      throw new BadInput(
          String.format(
              Locale.ROOT,
              "maxCost: task %s has used $%.2f already; give more than that",
              spec.name(),
              used.usd()));
    } else if (most != null && used.runTime().compareTo(most) >= 0) {
      throw new BadInput(
          "policy.maxRunTime: task %s has run for %s already; give more than that"
              .formatted(spec.name(), Durations.format(used.runTime())));
    }
  }

  /** The limit that the current attempt reaches first. */
  public static Optional<Limit> next(TaskRecord record, Instant now) {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return Optional.empty();
    }
    Policy policy = record.spec().policy();
    LimitsUsed used = LimitsUsed.of(record, now);
    List<Limit> limits = new ArrayList<>();
    if (policy.maxRunTime() != null) {
      String words = "the task used up policy.maxRunTime, " + Durations.format(policy.maxRunTime());
      limits.add(new Limit(now.plus(policy.maxRunTime().minus(used.runTime())), words, true));
    }
    if (policy.maxOnDemandTime() != null
        && attempt.launch().placement().capacity() != Capacity.SPOT) {
      String words =
          "the task used up policy.maxOnDemandHours, " + Durations.format(policy.maxOnDemandTime());
      limits.add(
          new Limit(
              now.plus(policy.maxOnDemandTime().minus(used.onDemandTime())),
              words,
              !policy.spot()));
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
        .map(most -> (most - LimitsUsed.of(record, now).usd()) / offer.usdPerHour())
        .map(hours -> Duration.ofMillis((long) Math.min(1e12, hours * 3_600_000)));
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
    return most != null && LimitsUsed.of(record, now).onDemandTime().compareTo(most) >= 0
        ? policy.withFallback(null)
        : policy;
  }
}
