package dev.respot.record;

import dev.respot.cloud.ObjectUri;
import java.time.Instant;

/** What a folder has been costing since it was last measured. */
public record StorageMeter(ObjectUri folder, Payer payer, Instant since, long bytes) {
  /** Less than this costs under a cent in forty years. */
  public static final long LEAST_BYTES = 1 << 20;

  /** Standard storage in us-central1. */
  private static final double USD_PER_GIB_MONTH = 0.020;

  private static final double MILLIS_PER_MONTH = 730 * 3_600_000.0;

  public Charge until(Instant end) {
    double months = WorkDone.span(since, since, end).toMillis() / MILLIS_PER_MONTH;
    double usd = USD_PER_GIB_MONTH * months * bytes / (1L << 30);
    String id = payer.task().uid() + "-stored-" + since.toEpochMilli();
    return new Charge(id, payer, since, end, new Amounts(0, 0, usd, 0, false), null);
  }
}
