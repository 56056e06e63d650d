package dev.respot.gcp.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.base.BadInput;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads fields that may be absent, or spelled in another case or with underscores. */
public final class Fields {
  private static final int MAX_TEXT = 300;

  private Fields() {}

  public static JsonNode at(JsonNode node, String... path) {
    for (String name : path) {
      node = child(node, name);
    }
    return node;
  }

  /** Empty when absent. It is cut short, since it may end up in a task's record. */
  public static String text(JsonNode node, String... path) {
    JsonNode value = at(node, path);
    String text = value.isValueNode() && !value.isNull() ? value.asText().strip() : "";
    return text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) : text;
  }

  public static @Nullable String optional(JsonNode node, String... path) {
    String text = text(node, path);
    return text.isEmpty() ? null : text;
  }

  public static boolean has(JsonNode node, String name) {
    return !child(node, name).isMissingNode();
  }

  /** Null when absent. */
  public static @Nullable Instant time(JsonNode node, String name) {
    String text = text(node, name);
    Instant time = Timestamps.parse(text);
    if (time == null && !text.isEmpty()) {
      throw new BadInput(
          "%s: '%s' is not a time; write it like 2026-03-17T06:00:14Z".formatted(name, text));
    }
    return time;
  }

  /** Null when absent. */
  public static @Nullable String machineId(JsonNode node, String... path) {
    String id = optional(node, path);
    if (id != null && !id.chars().allMatch(Character::isDigit)) {
      throw new BadInput(
          "%s: '%s' is not a machine's id; export it again as text, since spreadsheets round long numbers"
              .formatted(String.join(".", path), id));
    }
    return id;
  }

  private static JsonNode child(JsonNode node, String name) {
    JsonNode exact = node.path(name);
    if (exact.isMissingNode() && node.isObject()) {
      for (Map.Entry<String, JsonNode> field : node.properties()) {
        if (isSpelling(field.getKey(), name)) {
          return field.getValue();
        }
      }
    }
    return exact;
  }

  private static boolean isSpelling(String key, String name) {
    return Math.abs(key.length() - name.length()) <= 2
        && key.regionMatches(true, 0, name, 0, 1)
        && key.replace("_", "").equalsIgnoreCase(name.replace("_", ""));
  }
}
