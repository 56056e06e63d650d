package dev.respot.store;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.observation.GateView.Slots;
import dev.respot.record.Slot;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A pipeline's limit and its taken slots, which one listing reads together. See {@link Slot}. */
public record SlotStore(ObjectStore store, Paths paths) {
  private static final String LIMIT = "limit";

  /**
   * {@code sequence} counts the pipeline's commands, so a late handler cannot undo a later limit.
   */
  public void setLimit(String pipeline, @Nullable Integer limit, int sequence) {
    new MonotonicObject(store, paths.slots(pipeline).resolve(LIMIT), 0)
        .advanceTo(sequence, new byte[0], Map.of(LIMIT, limit == null ? "none" : limit.toString()));
  }

  /** A limit that cannot be found lets nothing start. */
  Slots read(String pipeline) {
    String limit = "0";
    Map<Integer, Slot> taken = new TreeMap<>();
    for (ObjectInfo object : store.listAll(paths.slots(pipeline))) {
      if (object.uri().equals(paths.slots(pipeline).resolve(LIMIT))) {
        limit = object.metadata().getOrDefault(LIMIT, limit);
      } else {
        new DocumentStore(store)
            .open(object, Slot.class)
            .ifPresent(slot -> taken.put(slot.index(), slot));
      }
    }
    return new Slots(pipeline, limit.equals("none") ? null : Integer.valueOf(limit), taken, null);
  }

  /** The next look shows who got it. */
  public void claim(Slot slot) {
    new DocumentStore(store).add(uri(slot), slot);
  }

  /** Leaves another task's hold as it is. */
  public void free(Slot slot) {
    store
        .stat(uri(slot))
        .filter(
            object ->
                new DocumentStore(store)
                    .open(object, Slot.class)
                    .filter(slot::isSameHold)
                    .isPresent())
        .ifPresent(object -> store.delete(object.uri(), object.generation()));
  }

  private ObjectUri uri(Slot slot) {
    return paths.slots(slot.pipeline()).resolve(Integer.toString(slot.index()));
  }
}
