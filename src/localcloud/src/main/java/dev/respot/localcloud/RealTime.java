package dev.respot.localcloud;

import dev.respot.base.Daemons;
import dev.respot.cloudmodel.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The model's scheduler on the wall clock. */
final class RealTime implements Scheduler, AutoCloseable {
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new Daemons("local-cloud"));

  @Override
  public Instant instant() {
    return Instant.now();
  }

  @Override
  public void after(Duration delay, Runnable work) {
    try {
      var unused = timer.schedule(() -> run(work), delay.toNanos(), TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      // The cloud has been closed.
    }
  }

  private static void run(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      System.err.println("respot: the local cloud failed: " + e);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
