package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.TaskRecord;

/** Bounds how long machines are held for a scan of the checkpoints that keeps failing. */
public final class ScanOutage {
  private ScanOutage() {}

  /** Takes an observation for which a scan was asked. */
  public static TaskRecord note(TaskRecord record, Observation seen) {
    return record.withUnreadSince(
        seen.isScanned() ? null : requireNonNullElse(record.unreadSince(), seen.now()));
  }

  public static boolean isLong(TaskRecord record, Observation seen, Timings timings) {
    return record.unreadSince() != null && seen.isPast(record.unreadSince(), timings.bootLimit());
  }
}
