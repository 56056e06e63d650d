package dev.respot.placement;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that the cost policy knows of a task, besides its offers.
 *
 * @param workLeft from where the running machines are, or else from the last checkpoint
 * @param changeover from a grant to the first useful work
 * @param lostOnPreemption the most work that a preemption undoes; a planned move undoes none
 * @param speed of the machines in whose time the work is given
 * @param moveUsd the cost of a launch outside the region of {@code lastZone}
 * @param zoneStats what has lately been seen of the offer's Spot capacity
 * @param lookEvery the longest until the next decision
 * @param keepsOrder the offers are in the order that the user prefers, whatever they cost
 */
@RecordBuilder
public record CostPolicyInput(
    Instant now,
    @Nullable Instant deadline,
    Duration workLeft,
    Duration changeover,
    Duration lostOnPreemption,
    double speed,
    double moveUsd,
    Function<Offer, ZoneStats> zoneStats,
    @Nullable Zone lastZone,
    @Nullable HeldMachines running,
    Set<Capacity> allowed,
    Duration lookEvery,
    boolean keepsOrder)
    implements CostPolicyInputBuilder.With {
  private static final Duration LEAST_GUESS = Duration.ofHours(1);
  private static final Duration MOST_GUESS = Duration.ofDays(1);

  /** With no estimate, a task is taken to run as long again as it has, so a short one stays put. */
  public static Duration workLeftAfter(Duration run) {
    return Collections.max(List.of(LEAST_GUESS, Collections.min(List.of(run, MOST_GUESS))));
  }

  /** The same, with the work in the time of machines of that speed. */
  CostPolicyInput atSpeed(double other) {
    return other == speed
        ? this
        : withSpeed(other)
            .withWorkLeft(scaled(workLeft, speed / other))
            .withLostOnPreemption(scaled(lostOnPreemption, speed / other));
  }

  private static Duration scaled(Duration time, double factor) {
    return Duration.ofMillis(Math.round(time.toMillis() * factor));
  }

  /** Whether a Spot launch would still be safe at the next look. */
  boolean allowsWaiting() {
    return deadline == null || Slack.of(this, deadline).allowsWaiting();
  }

  /** Whether machines that were launched now, and lasted, would meet the deadline. */
  boolean canFinish() {
    return deadline == null || Slack.of(this, deadline).allowsOnDemandLaunch();
  }

  double moveUsdTo(Zone zone) {
    Zone from = running == null ? lastZone : running.zone();
    return from == null || from.region().equals(zone.region()) ? 0 : moveUsd;
  }

  /** The time that one preemption costs. */
  Duration setback() {
    return changeover.plus(lostOnPreemption);
  }
}
