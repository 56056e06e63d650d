package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;

/** How much of each of the user's limits is gone. */
public record LimitsUsed(Duration runTime, Duration onDemandTime, double usd) {
  public static final LimitsUsed NONE = new LimitsUsed(Duration.ZERO, Duration.ZERO, 0);

  public static LimitsUsed of(TaskRecord record, Instant now) {
    LimitsUsed before = requireNonNullElse(record.budgets().beforeResume(), NONE);
    Spending since = Spending.of(record, now);
    return new LimitsUsed(
        before.runTime.plus(since.total()),
        before.onDemandTime.plus(since.onDemand()),
        before.usd + since.usd());
  }
}
