package dev.respot.store;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.record.TaskRecord;
import dev.respot.store.legacy.RecordUpgrade;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Task records, under compare-and-swap. */
public final class Records {
  private static final int REMEMBERED = 64;

  /** A record, and the generation that a save must find. */
  public record Loaded(TaskRecord record, long generation) {}

  private final ObjectStore store;
  private final Paths paths;

  /** A burst of events reads one generation many times, and a gang's record is large to parse. */
  private final AtomicReferenceArray<Loaded> parsed = new AtomicReferenceArray<>(REMEMBERED);

  public Records(ObjectStore store, Paths paths) {
    this.store = store;
    this.paths = paths;
  }

  /** Throws {@link BadInput} for a damaged record, which is thus never overwritten. */
  public Optional<Loaded> load(String task) {
    ObjectUri uri = paths.record(task);
    return store
        .read(uri)
        .map(
            content -> {
              Loaded known = parsed.get(slot(task));
              if (known != null
                  && known.generation() == content.generation()
                  && known.record().id().name().equals(task)) {
                return known;
              }
              return remember(task, new Loaded(open(content.bytes(), uri), content.generation()));
            });
  }

  /** As {@link #load}, for a caller that will not save. */
  public Optional<TaskRecord> find(String task) {
    return load(task).map(Loaded::record);
  }

  public static String nameOf(ObjectInfo record) {
    return record.uri().lastPart().replaceFirst("\\.json$", "");
  }

  private TaskRecord open(byte[] bytes, ObjectUri uri) {
    return Json.isCurrent(bytes)
        ? Json.read(bytes, TaskRecord.class, uri)
        : new RecordUpgrade(new DocumentStore(store), paths).open(bytes, uri);
  }

  public Loaded save(TaskRecord record, @Nullable Loaded old) {
    String task = record.id().name();
    long generation =
        store.write(
            paths.record(task),
            Json.bytes(record),
            Map.of(),
            old == null ? ObjectStore.ABSENT : old.generation);
    // A slow handler may create a task that a quicker one has since made, finished and deleted.
    if (old == null && store.stat(paths.deleted(record.id())).isPresent()) {
      store.delete(paths.record(task), generation);
      throw new CloudFault(CloudFault.Kind.CONFLICT, "task " + record.id().path() + " was deleted");
    }
    return remember(task, new Loaded(record, generation));
  }

  private Loaded remember(String task, Loaded loaded) {
    parsed.set(slot(task), loaded);
    return loaded;
  }

  private static int slot(String task) {
    return Math.floorMod(task.hashCode(), REMEMBERED);
  }
}
