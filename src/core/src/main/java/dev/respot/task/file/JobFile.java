package dev.respot.task.file;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.YamlText;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads a Batch job, in JSON or YAML and with either spelling of its fields, as camelCase JSON. */
final class JobFile {
  /** The keys below these are data, and keep their spelling. */
  private static final Set<String> MAPS =
      Set.of("labels", "variables", "secretVariables", "environments", "status");

  /** Here YAML's {@code yes} is a word. */
  private static final Set<String> TEXTS = Set.of("commands", "entrypoint", "text", "path");

  private static final Pattern UNDERSCORE = Pattern.compile("(?<=[a-z\\d])_([a-z\\d])");
  private static final int MAX_DEPTH = 50;

  private final Field place;

  /** Aliases can make a small file stand for a huge job. */
  private int charactersLeft = 4 * TaskDocument.MAX_BYTES;

  private JobFile(Field place) {
    this.place = place;
  }

  static ObjectNode read(Field place, String text) {
    JobFile file = new JobFile(place);
    if (!(file.inCamelCase(file.parse(text)) instanceof ObjectNode job)) {
      throw place.error(
          "%s does not hold a job; save one with: gcloud batch jobs describe --format=json",
          place.text());
    }
    return job;
  }

  private JsonNode parse(String text) {
    try {
      return Json.MAPPER.readTree(text);
    } catch (JsonProcessingException notJson) {

      Node root;
      try {
        root = YamlText.compose(place.text(), text);
      } catch (BadInput loop) {
        throw place.error("%s", loop.getMessage());
      } catch (YAMLException notYaml) {
        throw text.stripLeading().startsWith("{") ? invalid(notJson) : invalid(notYaml);
      }
      return root == null ? NullNode.instance : json(new Field(place.text(), "", root), false, 0);
    }
  }

  private BadInput invalid(JsonProcessingException e) {
    return place.error(
        "%s:%d is not valid JSON; mend it",
        place.text(), e.getLocation() == null ? 1 : e.getLocation().getLineNr());
  }

  private BadInput invalid(YAMLException e) {
    int line =
        e instanceof MarkedYAMLException marked && marked.getProblemMark() != null
            ? marked.getProblemMark().getLine() + 1
            : 1;
    return place.error(
        "%s:%d is not valid YAML; check the indentation, brackets and quotes", place.text(), line);
  }

  /** Numbers stay text, which Google takes for any field, so that 1.10 and 007 stay as typed. */
  private JsonNode json(Field field, boolean isText, int depth) {
    charactersLeft -= 1 + (field.isScalar() ? field.text().length() : 0);
    if (depth > MAX_DEPTH || charactersLeft < 0) {
      throw place.error("the aliases in %s make it too large; write the values out", place.text());
    } else if (field.isEmpty()) {
      return isText ? TextNode.valueOf(field.text()) : NullNode.instance;
    } else if (field.isScalar()) {
      return !isText && field.node().getTag().equals(Tag.BOOL)
          ? BooleanNode.valueOf(field.bool())
          : TextNode.valueOf(field.text());
    } else if (field.isList()) {
      ArrayNode list = Json.MAPPER.createArrayNode();
      field.items(Integer.MAX_VALUE).forEach(item -> list.add(json(item, isText, depth + 1)));
      return list;
    }
    ObjectNode object = Json.MAPPER.createObjectNode();
    for (Map.Entry<String, Field> entry : field.entries().entrySet()) {
      String name = camelCase(entry.getKey());
      charactersLeft -= name.length();
      if (isText || !entry.getValue().isEmpty()) {
        boolean holdsText = isText || MAPS.contains(name) || TEXTS.contains(name);
        object.set(entry.getKey(), json(entry.getValue(), holdsText, depth + 1));
      }
    }
    return object;
  }

  private JsonNode inCamelCase(JsonNode node) {
    if (node.isArray()) {
      return Json.MAPPER
          .createArrayNode()
          .addAll(node.valueStream().map(this::inCamelCase).toList());
    } else if (!node.isObject()) {
      return node;
    }
    ObjectNode renamed = Json.MAPPER.createObjectNode();
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      String name = camelCase(field.getKey());
      if (renamed.has(name)) {
        throw place.error("%s has %s in two spellings; keep one", place.text(), name);
      }
      renamed.set(name, MAPS.contains(name) ? field.getValue() : inCamelCase(field.getValue()));
    }
    return renamed;
  }

  private static String camelCase(String name) {
    return UNDERSCORE.matcher(name).replaceAll(next -> next.group(1).toUpperCase(Locale.ROOT));
  }
}
