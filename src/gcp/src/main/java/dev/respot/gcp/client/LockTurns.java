package dev.respot.gcp.client;

import com.google.common.util.concurrent.Striped;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.respot.cloud.Turns;
import java.time.Duration;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;

/** Turns by a lock for each task. A long scan must not hold up a relaunch, so the wait is short. */
public final class LockTurns implements Turns {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

  private final Striped<Lock> locks = Striped.lazyWeakLock(1 << 20);

  @Override
  public <T> T take(String task, Supplier<T> work) {
    Lock lock = locks.get(task);
    if (!Uninterruptibles.tryLockUninterruptibly(lock, LONGEST_WAIT)) {
      return work.get();
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
