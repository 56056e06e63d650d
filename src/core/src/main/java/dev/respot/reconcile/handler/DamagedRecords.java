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
      String advice = "; restore an earlier version of the object, or delete it to drop the task";
      log.write(
          Log.Severity.ERROR, "record_damaged", e.getMessage() + advice, Map.of("task", task));
      return Optional.empty();
    }
  }
}
