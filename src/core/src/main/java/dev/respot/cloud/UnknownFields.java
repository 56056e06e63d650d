package dev.respot.cloud;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/** Keeps what a later release added to a document when this one changes it. */
public final class UnknownFields {
  private UnknownFields() {}

  /**
   * The changed document with the unknown fields of each part that it still has.
   *
   * @param opened what this release made of {@code stored}
   */
  public static JsonNode carry(JsonNode stored, Object opened, Object changed) {
    JsonNode next = Json.tree(changed);
    carry(stored, Json.tree(opened), next);
    return next;
  }

  private static void carry(JsonNode stored, JsonNode known, JsonNode next) {
    if (stored.isObject() && next instanceof ObjectNode target) {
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
