package dev.respot.gcp.client;

import dev.respot.base.BadInput;
import io.smallrye.faulttolerance.api.TypedGuard;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.Callable;

/**
 * Runs every call to Google under SmallRye's timeout and retry. The guard is built in code, since
 * the annotations do nothing outside CDI and the CLI makes the same calls.
 */
public final class Calls {
  /** With the retries, one call takes at most 30 s of the function's 300. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final Duration RETRY_FOR = Duration.ofSeconds(20);

  private static final TypedGuard<Object> GUARD =
      TypedGuard.create(Object.class)
          .withRetry()
          .maxRetries(3)
          .maxDuration(RETRY_FOR.toMillis(), ChronoUnit.MILLIS)
          .delay(100, ChronoUnit.MILLIS)
          .jitter(80, ChronoUnit.MILLIS)
          .whenException(
              thrown -> !(thrown instanceof BadInput) && isWorthRetrying(ApiError.of(thrown)))
          .withExponentialBackoff()
          .factor(3)
          .maxDelay(2, ChronoUnit.SECONDS)
          .done()
          .done()
          .withTimeout()
          .duration(TIMEOUT.toMillis(), ChronoUnit.MILLIS)
          .done()
          .build();

  private Calls() {}

  /** Runs a call that is safe to repeat. It throws only {@link ApiError} and {@link BadInput}. */
  @SuppressWarnings("unchecked") // The guard returns what the call did.
  public static <T> T run(Callable<T> call) {
    try {
      return (T) GUARD.call(call::call);
    } catch (BadInput e) {
      throw e;
    } catch (Exception e) {
      throw ApiError.of(e);
    }
  }

  /** As {@link #run}, but a 404 is an answer. */
  public static <T> Optional<T> find(Callable<T> call) {
    return ApiError.unlessAbsent(() -> run(call));
  }

  /** A rate limit lasts a second or a minute: that wait belongs to a timer. */
  private static boolean isWorthRetrying(ApiError error) {
    return error.isTransient() && error.status() != 429 && !error.isRateLimit();
  }
}
