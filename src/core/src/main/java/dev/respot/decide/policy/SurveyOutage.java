package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.Timings;

/** Bounds how long machines are held for a survey of the checkpoints that keeps failing. */
public final class SurveyOutage {
  private SurveyOutage() {}

  /** Takes an observation for which a survey was asked. */
  public static TaskRecord note(TaskRecord record, Observation seen) {
    return record.withUnreadSince(
        seen.isSurveyed() ? null : requireNonNullElse(record.unreadSince(), seen.now()));
  }

  public static boolean isLong(TaskRecord record, Observation seen, Timings timings) {
    return record.unreadSince() != null && seen.isPast(record.unreadSince(), timings.bootLimit());
  }
}
