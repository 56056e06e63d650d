package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The running time that a task's checkpoints stand for. A save is known only to fall between two
 * scans, so both bounds are kept, and each estimate uses the one that errs towards lateness.
 *
 * @param leastTo up to when {@code least} is counted
 * @param mostTo up to when {@code most} is counted
 * @param steps gained in that time
 * @param saves how many new checkpoints were seen
 * @param speed of the latest machines, whose time all of this is in; null for 1
 */
public record WorkDone(
    Duration least,
    Instant leastTo,
    Duration most,
    Instant mostTo,
    long steps,
    int saves,
    @Nullable Double speed) {
  public static final WorkDone NONE =
      new WorkDone(Duration.ZERO, Instant.EPOCH, Duration.ZERO, Instant.EPOCH, 0, 0, null);

  /** The same work, in the time of machines of that speed. */
  public WorkDone at(@Nullable Double other) {
    return Objects.equals(speed, other)
        ? this
        : new WorkDone(
            takes(least, other), leastTo, takes(most, other), mostTo, steps, saves, other);
  }

  /** How long machines of that speed take for what the latest do in this time. */
  private Duration takes(Duration time, @Nullable Double other) {
    return scaled(time, requireNonNullElse(speed, 1.0) / requireNonNullElse(other, 1.0));
  }

  /** How long the latest machines take for work that is given at speed 1. */
  Duration timeFor(Duration work) {
    return scaled(work, 1 / requireNonNullElse(speed, 1.0));
  }

  private static Duration scaled(Duration time, double factor) {
    return factor == 1 ? time : Duration.ofMillis(Math.round(time.toMillis() * factor));
  }

  /** A command that started then has made a new save between those two times. */
  WorkDone saved(Instant startedAt, Instant after, Instant before, long stepsGained) {
    return new WorkDone(
        least.plus(span(startedAt, leastTo, after)),
        after,
        most.plus(span(startedAt, mostTo, before)),
        before,
        steps + stepsGained,
        saves + 1,
        speed);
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
