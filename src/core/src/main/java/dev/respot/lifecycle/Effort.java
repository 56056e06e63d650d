package dev.respot.lifecycle;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * The running time that a task's checkpoints stand for. A save is known only to fall between two
 * surveys, so both bounds are kept, and each estimate uses the one that errs towards lateness.
 *
 * @param leastTo up to when {@code least} is counted
 * @param mostTo up to when {@code most} is counted
 * @param steps gained in that time
 * @param saves how many new checkpoints were seen
 */
public record Effort(
    Duration least, Instant leastTo, Duration most, Instant mostTo, long steps, int saves) {
  public static final Effort NONE =
      new Effort(Duration.ZERO, Instant.EPOCH, Duration.ZERO, Instant.EPOCH, 0, 0);

  /** A command that started then has made a new save between those two times. */
  Effort saved(Instant startedAt, Instant after, Instant before, long stepsGained) {
    return new Effort(
        least.plus(span(startedAt, leastTo, after)),
        after,
        most.plus(span(startedAt, mostTo, before)),
        before,
        steps + stepsGained,
        saves + 1);
  }

  /** The usual time from one checkpoint to the next. */
  public Optional<Duration> interval() {
    return saves == 0 ? Optional.empty() : Optional.of(most.dividedBy(saves));
  }

  public static Duration span(Instant startedAt, Instant countedTo, Instant until) {
    Instant from = countedTo.isAfter(startedAt) ? countedTo : startedAt;
    return until.isAfter(from) ? Duration.between(from, until) : Duration.ZERO;
  }
}
