package dev.respot.cloud;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Small documents, nearly all written once. Each also rides in its object's metadata, so one
 * listing reads a thousand of them.
 */
public record DocumentStore(ObjectStore store) {
  public static final String BODY_KEY = "respot";

  /** Cloud Storage allows 8 KiB of metadata. */
  private static final int MAX_INLINE_BYTES = 7500;

  /** Says whether this call wrote it. */
  public boolean add(ObjectUri uri, Object document) {
    String json = Json.write(document);
    return store.writeOnce(uri, json.getBytes(UTF_8), inline(json));
  }

  /** Replaces that generation, or throws a conflict. */
  public void put(ObjectUri uri, Object document, long generation) {
    String json = Json.write(document);
    store.write(uri, json.getBytes(UTF_8), inline(json), generation);
  }

  private static Map<String, String> inline(String json) {
    return json.getBytes(UTF_8).length <= MAX_INLINE_BYTES ? Map.of(BODY_KEY, json) : Map.of();
  }

  /** Offers a document, and returns whichever was offered there first. */
  public <T> T first(ObjectUri uri, T own, Class<T> type) {
    return add(uri, own) ? own : get(uri, type).orElse(own);
  }

  public <T> Optional<T> get(ObjectUri uri, Class<T> type) {
    return store.read(uri).map(content -> Json.read(content.bytes(), type, uri));
  }

  /** The documents below the prefix in name order, from a whole object name on. */
  public <T> List<T> list(ObjectUri prefix, String startAt, Class<T> type) {
    return list(new ObjectStore.Query(prefix, false, startAt, Integer.MAX_VALUE), type);
  }

  public <T> List<T> list(ObjectStore.Query query, Class<T> type) {
    return store.list(query).objects().stream()
        .flatMap(object -> open(object, type).stream())
        .toList();
  }

  public <T> Optional<T> open(ObjectInfo object, Class<T> type) {
    String inline = object.metadata().get(BODY_KEY);
    return inline == null
        ? get(object.uri(), type)
        : Optional.of(Json.read(inline.getBytes(UTF_8), type, object.uri()));
  }
}
