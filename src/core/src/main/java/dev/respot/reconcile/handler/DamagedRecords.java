package dev.respot.reconcile.handler;

import dev.respot.cloud.BadInput;
import dev.respot.cloud.Log;
import dev.respot.lifecycle.TaskRecord;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A damaged record is reported and left for a person; redelivery would not mend it. */
final class DamagedRecords {
  private DamagedRecords() {}

  static Optional<TaskRecord> reporting(Log log, String task, Supplier<Optional<TaskRecord>> work) {
    try {
      return work.get();
    } catch (BadInput e) {
      reportTask(log, task, e);
      return Optional.empty();
    }
  }

  static void reportTask(Log log, String task, BadInput damage) {
    String advice =
        "; restore an earlier version of the object, or delete it to drop the task, and wait until the sweep has removed its machines before you submit it again";
    report(log, damage.getMessage() + advice, Map.of("task", task));
  }

  static void reportPipeline(Log log, String pipeline, BadInput damage) {
    report(log, damage.getMessage(), Map.of("pipeline", pipeline));
  }

  private static void report(Log log, String message, Map<String, String> fields) {
    log.write(Log.Severity.ERROR, "record_damaged", message, fields);
  }
}
