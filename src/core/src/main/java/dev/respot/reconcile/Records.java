package dev.respot.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloud.UnknownFields;
import dev.respot.lifecycle.TaskRecord;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Task records, under compare-and-swap. */
public final class Records {
  private static final int REMEMBERED = 64;

  /**
   * A record, and the generation that a save must find.
   *
   * @param stored the object as it is, if that may have fields which this release does not know
   */
  public record Loaded(TaskRecord record, long generation, @Nullable JsonNode stored) {
    public Loaded(TaskRecord record, long generation) {
      this(record, generation, null);
    }
  }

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
              Json.Opened<TaskRecord> opened = Json.open(content.bytes(), TaskRecord.class, uri);
              return remember(
                  task, new Loaded(opened.document(), content.generation(), opened.stored()));
            });
  }

  /** As {@link #load}, for a caller that will not save. */
  public Optional<TaskRecord> find(String task) {
    return load(task).map(Loaded::record);
  }

  /** Saves over {@code old}, and keeps whatever a later release has added to the same task. */
  public Loaded save(TaskRecord record, @Nullable Loaded old) {
    String task = record.id().name();
    JsonNode stored =
        old != null && old.stored != null && old.record.id().equals(record.id())
            ? UnknownFields.carry(old.stored, old.record, record)
            : null;
    byte[] bytes = stored == null ? Json.bytes(record) : stored.toString().getBytes(UTF_8);
    long generation =
        store.write(
            paths.record(task), bytes, Map.of(), old == null ? ObjectStore.ABSENT : old.generation);
    return remember(task, new Loaded(record, generation, stored));
  }

  private Loaded remember(String task, Loaded loaded) {
    parsed.set(slot(task), loaded);
    return loaded;
  }

  private static int slot(String task) {
    return Math.floorMod(task.hashCode(), REMEMBERED);
  }
}
