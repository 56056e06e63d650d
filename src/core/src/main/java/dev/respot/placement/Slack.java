package dev.respot.placement;

import java.time.Duration;
import java.time.Instant;

/**
 * The safety net's arithmetic. It is exact and assumes the worst, so no guess about zones can cost
 * the deadline.
 *
 * @param total the time to the deadline, less the work left
 */
record Slack(CostPolicyInput policyInput, Duration total) {
  static Slack of(CostPolicyInput policyInput, Instant deadline) {
    return new Slack(
        policyInput, Duration.between(policyInput.now(), deadline).minus(policyInput.workLeft()));
  }

  /** What would be left after a Spot launch now and a rescue from it. Negative forbids Spot. */
  Duration spare() {
    return total.minus(policyInput.changeover()).minus(rescue());
  }

  boolean allowsSpotLaunch() {
    return !spare().isNegative();
  }

  /** Waiting is of use only if Spot can still be taken at the next look. */
  boolean allowsWaiting() {
    return spare().compareTo(policyInput.lookEvery()) >= 0;
  }

  boolean allowsOnDemandLaunch() {
    return total.compareTo(policyInput.changeover()) >= 0;
  }

  /** Work uses no slack, so Spot machines that pass this once may be kept to the end. */
  boolean survivesPreemption(HeldMachines running) {
    return total.compareTo(warmingLeft(running).plus(rescue())) >= 0;
  }

  boolean finishesOn(HeldMachines running) {
    return total.compareTo(warmingLeft(running)) >= 0;
  }

  /** A preemption undoes work, is noticed at the next look, and is followed by a changeover. */
  private Duration rescue() {
    return policyInput.setback().plus(policyInput.lookEvery());
  }

  private Duration warmingLeft(HeldMachines running) {
    Duration left =
        Duration.between(policyInput.now(), running.since().plus(policyInput.changeover()));
    return left.isNegative() ? Duration.ZERO : left;
  }
}
