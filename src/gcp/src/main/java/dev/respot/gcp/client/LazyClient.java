package dev.respot.gcp.client;

import dev.respot.cloud.CloudFault;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client that is made on first use: some take over a second, and many wake-ups need none. */
public final class LazyClient<T> implements Supplier<T> {
  private final Callable<T> factory;
  private @Nullable T client;

  public LazyClient(Callable<T> factory) {
    this.factory = factory;
  }

  @Override
  public synchronized T get() {
    if (client == null) {
      try {
        client = factory.call();
      } catch (Exception e) {
        throw new CloudFault(CloudFault.Kind.TRANSIENT, "creating a client: " + e, e);
      }
    }
    return client;
  }

  /** As {@link Calls#run}. The client is made first, outside the call's timeout and retries. */
  public <R> R run(Function<T, R> call) {
    T made = get();
    return Calls.run(() -> call.apply(made));
  }

  /** As {@link #run}, but a 404 is an answer. */
  public <R> Optional<R> find(Function<T, R> call) {
    return ApiError.unlessAbsent(() -> run(call));
  }
}
