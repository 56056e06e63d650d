package dev.respot.cloud;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/** Keeps what a later release added to a document when this one changes it. */
public final class UnknownFields {
  /** Tells a launch or a unit from the one that took its place. */
  private static final String IDENTITY = "requestedAt";

  private UnknownFields() {}

  /**
   * The changed document with the unknown fields of each part that it still has.
   *
   * @param opened what this release made of {@code stored}
   */
  public static JsonNode carry(JsonNode stored, Object opened, Object changed) {
    ObjectNode next = Json.tree(changed);
    JsonNode known = Json.tree(opened);
    carry(stored, known, next);
    // A version that nothing known accounts for belongs to the unknown fields.
    int version = stored.path(Json.VERSION_KEY).asInt();
    return version > known.path(Json.VERSION_KEY).asInt()
        ? next.put(Json.VERSION_KEY, version)
        : next;
  }

  private static void carry(JsonNode stored, JsonNode known, JsonNode next) {
    if (stored.isObject()
        && next instanceof ObjectNode target
        && known.path(IDENTITY).equals(next.path(IDENTITY))) {
      for (Map.Entry<String, JsonNode> field : stored.properties()) {
        String name = field.getKey();
        if (known.has(name)) {
          carry(field.getValue(), known.get(name), target.path(name));
        } else {
          target.putIfAbsent(name, field.getValue());
        }
      }
    } else if (stored.isArray()) {
      // An item is known by its content, or by its place while the list keeps its length.
      for (int i = 0; i < known.size(); i++) {
        JsonNode item = known.get(i);
        JsonNode inPlace = next.path(next.size() == known.size() ? i : -1);
        carry(
            stored.path(i),
            item,
            next.valueStream().filter(item::equals).findFirst().orElse(inPlace));
      }
    }
  }
}
