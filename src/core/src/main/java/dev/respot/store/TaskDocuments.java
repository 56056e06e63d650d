package dev.respot.store;

import dev.respot.base.Hashes;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import java.util.Map;
import java.util.Optional;

/** The files that tasks were given, so that a setting can be changed without the file at hand. */
public record TaskDocuments(ObjectStore store, Paths paths) {
  /** Stores the file, and returns the task's settings with where that is. */
  public TaskSpec attach(TaskDocument document, TaskSpec spec) {
    byte[] bytes = Json.bytes(document);
    ObjectUri uri = paths.document(spec.name(), Hashes.hex(bytes, 16));
    store.writeOnce(uri, bytes, Map.of());
    return spec.withDocument(uri);
  }

  /** Empty if the task names none, as an adopted VM's does not. */
  public Optional<TaskDocument> of(TaskSpec spec) {
    return Optional.ofNullable(spec.document())
        .flatMap(uri -> new DocumentStore(store).get(uri, TaskDocument.class));
  }
}
