package dev.respot.store;

import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * An object that only moves forward, however late a handler with an older version wakes.
 *
 * @param first no version has a lower sequence number than this one
 */
public record MonotonicObject(ObjectStore store, ObjectUri uri, long first) {
  private static final String SEQUENCE_KEY = "sequence";

  public long sequence() {
    return store.stat(uri).map(MonotonicObject::sequenceOf).orElse(0L);
  }

  public void advanceTo(long sequence, byte[] bytes) {
    advanceTo(sequence, bytes, Map.of());
  }

  void advanceTo(long sequence, byte[] bytes, Map<String, String> metadata) {
    Map<String, String> stamped = new HashMap<>(metadata);
    stamped.put(SEQUENCE_KEY, Long.toString(sequence));
    if (sequence == first) {
      store.writeOnce(uri, bytes, stamped);
      return;
    }
    Optional<ObjectInfo> current = store.stat(uri);
    if (current.map(MonotonicObject::sequenceOf).orElse(0L) < sequence) {
      store.write(
          uri, bytes, stamped, current.map(ObjectInfo::generation).orElse(ObjectStore.ABSENT));
    }
  }

  private static long sequenceOf(ObjectInfo object) {
    String text = object.metadata().getOrDefault(SEQUENCE_KEY, "");
    return text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
  }
}
