package dev.respot.record;

import java.time.Instant;

/** What a unit has been costing since it last did work for an attempt. */
public record UnitMeter(Instant since, double usdPerHour) {
  public double usd(Instant now) {
    return usdPerHour * WorkDone.span(since, since, now).toMillis() / 3_600_000;
  }
}
