package dev.respot.lifecycle;

import dev.respot.decide.Decider;
import dev.respot.decide.policy.Polls;
import dev.respot.task.Timings;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Forwards to the decisions.
 *
 * @deprecated see {@link Decider} and {@link Polls}
 */
@Deprecated
public final class NextLook {
  private NextLook() {}

  public static Optional<Instant> at(TaskRecord record, Instant now, Timings timings) {
    return Decider.nextLook(record, now, timings);
  }

  public static Instant slot(Object task, Instant now, Duration period) {
    return Polls.slot(task, now, period);
  }
}
