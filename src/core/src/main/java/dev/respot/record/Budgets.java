package dev.respot.record;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.deployment.Timings;
import dev.respot.task.Policy;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a task has used up. Each kind of end has its own count.
 *
 * @param preemptions all of them, for the fallback to on-demand
 * @param fruitless preemptions, time limits, stops and deletes since the last new checkpoint
 * @param faults infrastructure faults since the last new checkpoint
 * @param failures the user's own errors
 * @param streak attempts since the last new checkpoint, for the back-off
 * @param unsavedLosses machines that were lost under a running command which made no last save
 * @param beforeResume the limits hold through a resume, which starts the other counts again
 */
@RecordBuilder
public record Budgets(
    int preemptions,
    int fruitless,
    int faults,
    int failures,
    int streak,
    @Nullable Instant notBefore,
    Spending usage,
    boolean deadlineTold,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int unsavedLosses,
    @Nullable LimitsUsed beforeResume)
    implements BudgetsBuilder.With {
  public static final Budgets FULL =
      new Budgets(0, 0, 0, 0, 0, null, Spending.NONE, false, 0, null);

  /** Counts as the time up to a first such loss, so that a young task has an estimate too. */
  private static final Duration USUAL_TIME_TO_UNSAVED_LOSS = Duration.ofHours(8);

  public Budgets charge(Termination end, boolean progressed, Policy policy) {
    Budgets base =
        progressed ? withFruitless(0).withFaults(0).withStreak(0) : withStreak(streak + 1);
    int fruitlessNow = progressed ? 0 : fruitless + 1;
    return switch (end.reason()) {
      case PREEMPTED -> base.withPreemptions(preemptions + 1).withFruitless(fruitlessNow);
      case TIME_LIMIT, STOPPED, DELETED -> base.withFruitless(fruitlessNow);
      case COMMAND_FAILED ->
          end.exitCode() != null && policy.retryExitCodes().contains(end.exitCode())
              ? base.withFaults(base.faults + 1)
              : base.withFailures(failures + 1);
      case SUCCEEDED, CANCELLED, MOVED, OUT_OF_MEMORY -> base;
      default -> base.withFaults(base.faults + 1);
    };
  }

  /** A loss that an attempt goes on through counts only towards the fallback. */
  public Budgets surviving(Termination loss) {
    return withPreemptions(preemptions + (loss.reason() == Reason.PREEMPTED ? 1 : 0));
  }

  /** Which budget has run out, in words. */
  public Optional<String> exhausted(Policy policy) {
    if (failures > policy.maxFailures()) {
      return Optional.of("policy.maxFailures is " + policy.maxFailures());
    } else if (faults > policy.maxFaults()) {
      return Optional.of(
          "that makes %d faults with no new checkpoint or result, and policy.maxFaults is %d"
              .formatted(faults, policy.maxFaults()));
    } else if (fruitless >= policy.maxPreemptionsWithoutProgress()) {
      return Optional.of(
          "%d attempts in a row brought no new checkpoint or result (policy.maxPreemptionsWithoutProgress)"
              .formatted(fruitless));
    }
    return Optional.empty();
  }

  /** One fruitless attempt is bad luck; from the second on, the delay doubles. */
  public Duration backoff(Timings timings) {
    return streak < 2 ? Duration.ZERO : timings.backoffAfter(streak - 2);
  }

  public boolean isBackingOff(Instant now) {
    return notBefore != null && now.isBefore(notBefore);
  }

  /** Only these losses make it worth saving by a timer. */
  public Duration timeBetweenUnsavedLosses() {
    return usage.total().plus(USUAL_TIME_TO_UNSAVED_LOSS).dividedBy(unsavedLosses + 1L);
  }
}
