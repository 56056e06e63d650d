package dev.respot.reconcile;

import dev.respot.base.BadInput;
import dev.respot.cloud.Log;
import dev.respot.record.TaskRecord;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A damaged record is reported and left for a person; redelivery would not mend it. */
public final class DamagedRecords {
  private DamagedRecords() {}

  public static Optional<TaskRecord> reporting(
      Log log, String task, Supplier<Optional<TaskRecord>> work) {
    try {
      return work.get();
    } catch (BadInput e) {
      reportTask(log, task, e);
      return Optional.empty();
    }
  }

  public static void reportTask(Log log, String task, BadInput damage) {
    String advice =
        "; restore an earlier version of the object, or delete it to drop the task, and wait until the sweep has removed its machines before you submit it again";
    report(log, damage.getMessage() + advice, Map.of("task", task));
  }

  public static void reportPipeline(Log log, String pipeline, BadInput damage) {
    report(log, damage.getMessage(), Map.of("pipeline", pipeline));
  }

  private static void report(Log log, String message, Map<String, String> fields) {
    log.write(Log.Severity.ERROR, "record_damaged", message, fields);
  }
}
