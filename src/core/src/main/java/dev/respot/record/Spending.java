package dev.respot.record;

import dev.respot.machine.Capacity;
import java.time.Duration;
import java.time.Instant;

/**
 * What a task has used since it was submitted or resumed.
 *
 * @param onDemand on any capacity but Spot
 * @param usd zero without prices
 */
public record Spending(Duration spot, Duration onDemand, double usd) {
  public static final Spending NONE = new Spending(Duration.ZERO, Duration.ZERO, 0);

  /** With the current attempt's share up to its end, or up to now. */
  public static Spending of(TaskRecord record, Instant now) {
    Spending closed = record.budgets().usage();
    return record.attempt() == null
        ? closed
        : closed
            .plus(AttemptSummary.of(record.attempt(), record.spec()), now)
            .plusHeld(record, now);
  }

  /** With the machines that are being held for a move, if any. */
  public Spending plusHeld(TaskRecord record, Instant now) {
    Launch next = record.next();
    Attempt attempt = record.attempt();
    return next != null && !next.isHeld() && attempt != null && attempt.end() == null
        ? plus(AttemptSummary.of(Attempt.begin(0, next, next.requestedAt()), record.spec()), now)
        : this;
  }

  public Spending plus(AttemptSummary attempt, Instant now) {
    Duration held = attempt.held(now);
    double total = usd + attempt.costUsd(attempt.capacity(), now) + attempt.egressUsd();
    return attempt.capacity() == Capacity.SPOT
        ? new Spending(spot.plus(held), onDemand, total)
        : new Spending(spot, onDemand.plus(held), total);
  }

  public Duration total() {
    return spot.plus(onDemand);
  }
}
