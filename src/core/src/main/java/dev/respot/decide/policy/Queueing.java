package dev.respot.decide.policy;

import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.task.Policy;
import dev.respot.task.TaskSpec;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** How long a request for machines keeps its place in the cloud's queue. */
public final class Queueing {
  /** Two hours on Google Cloud, which is the longest that Flex-start allows. */
  private static final int LAUNCH_LIMITS_IN_ONE_ZONE = 12;

  private Queueing() {}

  /** With nowhere else to go, leaving the queue only means joining it again at the back. */
  public static Duration limit(TaskSpec spec, Capacity capacity, Timings timings) {
    Policy policy = spec.policy();
    if (policy.maxQueueTime() != null) {
      return policy.maxQueueTime();
    } else if (spec.zones().size() > 1 || spec.isOpen() || spec.isPlanned()) {
      return timings.launchLimit();
    }
    Duration limit = timings.launchLimit().multipliedBy(LAUNCH_LIMITS_IN_ONE_ZONE);
    Duration untilFallback =
        capacity == Capacity.SPOT && policy.fallback() != null
            ? policy.withDefaultTriggers().onDemandAfterWaiting()
            : null;
    return untilFallback == null
        ? limit
        : Collections.max(
            List.of(timings.launchLimit(), Collections.min(List.of(limit, untilFallback))));
  }
}
