package dev.respot.gcp.client;

import dev.respot.base.Daemons;
import dev.respot.cloud.Fanout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** Runs calls on a bounded pool. When it is full the caller does the work, so nesting is safe. */
public final class ThreadFanout implements Fanout {
  private static final int MAX_THREADS = 64;

  private final Semaphore free = new Semaphore(MAX_THREADS);
  private final Executor pool = daemons("respot-call");

  /** As many threads as are busy at once, none of which keeps the process alive. */
  static Executor daemons(String name) {
    return Executors.newCachedThreadPool(new Daemons(name));
  }

  @Override
  public <T, R> List<R> map(List<T> items, Function<T, R> call) {
    if (items.size() < 2) {
      return IN_ORDER.map(items, call);
    }
    List<CompletableFuture<R>> calls = new ArrayList<>();
    for (T item : items) {
      boolean isLast = calls.size() == items.size() - 1;
      calls.add(
          CompletableFuture.supplyAsync(
              () -> call.apply(item), isLast ? Runnable::run : this::start));
    }
    try {
      CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new)).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    return calls.stream().map(CompletableFuture::join).toList();
  }

  private void start(Runnable work) {
    if (!free.tryAcquire()) {
      work.run();
      return;
    }
    pool.execute(
        () -> {
          try {
            work.run();
          } finally {
            free.release();
          }
        });
  }
}
