package dev.respot.cloudmodel;

import java.time.Duration;
import java.time.InstantSource;

/** The model's time: virtual in the simulation, real in the local cloud. */
public interface Scheduler extends InstantSource {
  void after(Duration delay, Runnable work);

  default void afterHolding(Object lock, Duration delay, Runnable work) {
    after(
        delay,
        () -> {
          synchronized (lock) {
            work.run();
          }
        });
  }
}
