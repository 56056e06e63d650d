package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.base.Daemons;
import dev.respot.cloudmodel.Scheduler;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Lets handlers be stopped between two calls while the world moves on. Such a handler gets a
 * thread, but only one thread runs at a time, so a seed still fixes the order of everything.
 */
final class HandlerThreads {
  /** The end of a handler's process. */
  static final class Crash extends Error {
    private static final long serialVersionUID = 1;

    Crash() {
      super(null, null, false, false);
    }
  }

  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(new Daemons("handler"));

  private final Scheduler time;
  private final Semaphore worldsTurn = new Semaphore(0);
  private final Set<Semaphore> waiting = new LinkedHashSet<>();
  private @Nullable Semaphore current;
  private @Nullable Throwable escaped;
  private boolean closed;

  HandlerThreads(Scheduler time) {
    this.time = time;
  }

  /** Runs the handler until it ends or first waits. */
  void start(Runnable handler) {
    Semaphore turn = new Semaphore(0);
    THREADS.execute(
        () -> {
          turn.acquireUninterruptibly();
          try {
            handler.run();
          } catch (RuntimeException | Error e) {
            escaped = e;
          }
          worldsTurn.release();
        });
    resume(turn);
  }

  /** Whether the running code can {@link #sleep}. */
  boolean isInHandlerThread() {
    return current != null;
  }

  void sleep(Duration delay) {
    Semaphore turn = requireNonNull(current);
    if (!closed) {
      waiting.add(turn);
      time.after(delay, () -> resume(turn));
      worldsTurn.release();
      turn.acquireUninterruptibly();
    }
    if (closed) {
      throw new Crash();
    }
  }

  /** Gives back the threads of handlers that are still waiting. */
  void close() {
    closed = true;
    List.copyOf(waiting).forEach(this::resume);
  }

  private void resume(Semaphore turn) {
    waiting.remove(turn);
    current = turn;
    turn.release();
    worldsTurn.acquireUninterruptibly();
    current = null;
    Throwable thrown = escaped;
    escaped = null;
    if (thrown instanceof RuntimeException bug && !closed) {
      throw bug;
    } else if (thrown instanceof Error error && !closed) {
      throw error;
    }
  }
}
