package dev.respot.store.legacy;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectInfo;
import dev.respot.deployment.Paths;
import dev.respot.record.Change;
import dev.respot.task.TaskId;
import java.util.List;
import java.util.Optional;

/** Formats 1 and 2 kept each change of a history in an object of its own, named by its number. */
public final class SingleChanges {
  private SingleChanges() {}

  public static Optional<Change> open(DocumentStore documents, ObjectInfo object) {
    return documents.open(object, Change.class);
  }

  static List<Change> between(
      DocumentStore documents, Paths paths, TaskId task, long first, long last) {
    return documents.store().listAll(paths.history(task)).stream()
        .filter(object -> paths.lastChangeIn(object.uri()).isEmpty())
        .flatMap(object -> open(documents, object).stream())
        .filter(change -> change.sequence() >= first && change.sequence() <= last)
        .toList();
  }
}
