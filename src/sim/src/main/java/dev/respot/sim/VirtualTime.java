package dev.respot.sim;

import dev.respot.cloudmodel.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** A clock that jumps from one piece of work to the next, in a repeatable order. */
final class VirtualTime implements Scheduler {
  static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  private record Work(long dueMillis, long order, Runnable work) {}

  private final PriorityQueue<Work> queue =
      new PriorityQueue<>(Comparator.comparingLong(Work::dueMillis).thenComparingLong(Work::order));
  private long nowMillis = START.toEpochMilli();
  private long count;
  long workLimit = 60_000;

  @Override
  public Instant instant() {
    return Instant.ofEpochMilli(nowMillis);
  }

  @Override
  public void after(Duration delay, Runnable work) {
    queue.add(new Work(nowMillis + Math.max(0, delay.toMillis()), count++, work));
  }

  /** Runs until the condition holds, and says whether it came to within the limit. */
  boolean runUntil(Duration limit, BooleanSupplier condition) {
    long end = nowMillis + limit.toMillis();
    while (!condition.getAsBoolean()) {
      Work next = queue.peek();
      if (next == null || next.dueMillis() > end) {
        nowMillis = Math.max(nowMillis, end); // A test may let time pass inside a handler.
        return false;
      }
      if (count > workLimit) {
        throw new Violation(
            "the system is running away: it has scheduled " + count + " pieces of work");
      }
      nowMillis = next.dueMillis();
      queue.remove().work().run();
    }
    return true;
  }

  void run(Duration time) {
    runUntil(time, () -> false);
  }
}
