package dev.respot.decide.policy;

import dev.respot.deployment.Timings;
import dev.respot.record.TaskRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** The times of repeated looks at a task. */
public final class Polls {
  private static final int MAX_DOUBLINGS = 4;
  private static final int POLLS_PER_DOUBLING = 24;

  private Polls() {}

  /** The longer something has taken, the less often it is worth a look. */
  public static Instant next(TaskRecord record, Instant since, Instant now, Timings timings) {
    long polls = Duration.between(since, now).toMillis() / timings.poll().toMillis();
    int doublings = (int) Math.min(MAX_DOUBLINGS, Math.max(0, polls) / POLLS_PER_DOUBLING);
    return slot(record.id(), now, timings.poll().multipliedBy(1L << doublings));
  }

  /**
   * The next point on a grid of this period, shifted by the task. Handlers of one task agree on it,
   * so their timers merge, while tasks that were preempted together spread out.
   */
  public static Instant slot(Object task, Instant now, Duration period) {
    long millis = period.toMillis();
    long shift = Math.floorMod(task.toString().hashCode() * 0x9E3779B1L, millis);
    long earliest = now.toEpochMilli() + millis / 2;
    return Instant.ofEpochMilli(earliest + Math.floorMod(shift - earliest, millis));
  }

  /** A time that is already past, and the same throughout a period. */
  public static Instant periodStart(Instant now, Duration period) {
    return now.truncatedTo(ChronoUnit.MILLIS).minusMillis(now.toEpochMilli() % period.toMillis());
  }
}
