package dev.respot.store;

import dev.respot.base.BadInput;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.record.TaskRecord;
import dev.respot.store.legacy.FailureIndex;
import dev.respot.task.TaskId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The markers that keep the sweep and {@code status} from reading every task there ever was. Each
 * is named by a change's sequence number, so a handler that is late cannot remove a later one.
 */
public record TaskIndex(ObjectStore store, Paths paths) {
  public void markActive(TaskId task, long sequence) {
    store.mark(paths.active(task).resolve(Long.toString(sequence)));
  }

  /** The sweep no longer wakes the task. If it is paused or has failed, status still lists it. */
  public void markSettled(TaskRecord record) {
    markIfResumable(record);
    unmark(paths.active(record.id()), record.changes());
  }

  public void markIfResumable(TaskRecord record) {
    if (record.state().canResume()) {
      store.mark(paths.resumable(record.id()).resolve(Long.toString(record.changes())));
    }
  }

  public void unmarkResumable(TaskId task, long through) {
    unmark(paths.resumable(task), through);
  }

  /**
   * A task that may use what another left waits while this holds. It asks after its own save, and a
   * deletion reads the tasks after it is marked here, so one of them sees the other.
   */
  public boolean isDeleting() {
    return !store
        .list(new ObjectStore.Query(paths.activeDeletion(""), false, "", 1))
        .objects()
        .isEmpty();
  }

  public boolean isBeingDeleted(TaskRecord record) {
    return record.deletedBy() != null
        && store.stat(paths.activeDeletion(record.deletedBy())).isPresent();
  }

  public void refuseIfBeingDeleted(@Nullable TaskRecord record) {
    if (record != null && isBeingDeleted(record)) {
      throw new BadInput(
          "task " + record.id().name() + " is being deleted; try again when that is done");
    }
  }

  public List<String> activeNames() {
    return namesIn(paths.active());
  }

  /** A task that has gone on since may be among them. */
  public List<String> resumableNames() {
    return Stream.concat(
            namesIn(paths.resumable()).stream(), FailureIndex.names(store, paths).stream())
        .toList();
  }

  private List<String> namesIn(ObjectUri index) {
    return store.listFolder(index).folders().stream().map(ObjectUri::lastPart).toList();
  }

  private void unmark(ObjectUri folder, long through) {
    for (ObjectInfo marker : store.listAll(folder)) {
      String sequence = marker.uri().lastPart();
      if (sequence.matches("\\d{1,18}") && Long.parseLong(sequence) <= through) {
        store.delete(marker.uri(), ObjectStore.ANY);
      }
    }
  }
}
