package dev.respot.cloudmodel;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The guests of hosts that start and end together: a TPU slice, a Batch machine or a pod. */
final class HostGroup {
  private final List<Guest> guests;
  private final Scheduler scheduler;
  private final Object lock;
  private int stillUp;
  private boolean down;
  private final List<Runnable> whenDown = new ArrayList<>();

  /** Callbacks run later, holding {@code lock}. */
  HostGroup(List<Guest> guests, Scheduler scheduler, Object lock) {
    this.guests = guests;
    this.scheduler = scheduler;
    this.lock = lock;
    this.stillUp = guests.size();
  }

  boolean isDown() {
    return down;
  }

  void notice() {
    guests.forEach(Guest::notice);
  }

  /** Presses every power button, and cuts the power when all have halted or the time is up. */
  void shutDown(Duration notice, Runnable then) {
    whenDown.add(then);
    if (down) {
      later(Duration.ZERO, this::powerOff);
    } else if (whenDown.size() == 1) {
      later(notice, this::powerOff);
      guests.forEach(guest -> guest.shutDown(() -> later(Duration.ZERO, this::oneHalted)));
    }
  }

  void powerOff() {
    if (!down) {
      down = true;
      guests.forEach(Guest::powerOff);
      guests.forEach(Guest::discard);
    }
    List<Runnable> waiting = List.copyOf(whenDown);
    whenDown.clear();
    waiting.forEach(Runnable::run);
  }

  private void oneHalted() {
    if (--stillUp == 0) {
      powerOff();
    }
  }

  private void later(Duration delay, Runnable work) {
    scheduler.afterHolding(lock, delay, work);
  }
}
