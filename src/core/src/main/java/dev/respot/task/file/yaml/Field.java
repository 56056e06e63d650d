package dev.respot.task.file.yaml;

import static java.util.Comparator.comparing;

import com.google.errorprone.annotations.FormatMethod;
import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** One value in a task file. It knows its place, so every error names the file, line and key. */
public record Field(String file, String path, Node node) {
  /** The checked keys of a mapping. */
  public record Section(Field owner, Map<String, Field> fields) {
    public Optional<Field> get(String key) {
      return Optional.ofNullable(fields.get(key)).filter(field -> !field.isEmpty());
    }

    public Field require(String key, String example) {
      return get(key)
          .orElseThrow(
              () -> owner.error("'%s' is missing; add it, like %s: %s", key, key, example));
    }
  }

  @FormatMethod
  public BadInput error(String format, Object... values) {
    String key = path.isEmpty() ? "" : path + ": ";
    String place =
        node.getStartMark() == null ? "--set" : file + ":" + (node.getStartMark().getLine() + 1);
    return new BadInput(place + ": " + key + format.formatted(values));
  }

  /** A complaint about a key below this one, at that key's line if it is there. */
  public BadInput errorAt(String dottedKey, String message) {
    Field field = this;
    for (String key : dottedKey.split("\\.", -1)) {
      field =
          (field.node instanceof MappingNode ? field.entries() : Map.<String, Field>of())
              .entrySet().stream()
                  .filter(entry -> entry.getKey().equalsIgnoreCase(key))
                  .map(Map.Entry::getValue)
                  .findFirst()
                  .orElse(field);
    }
    return new Field(file, path.isEmpty() ? dottedKey : path + "." + dottedKey, field.node())
        .error("%s", message);
  }

  public boolean isEmpty() {
    return node.getTag().equals(Tag.NULL);
  }

  public boolean isList() {
    return node instanceof SequenceNode;
  }

  public boolean isScalar() {
    return node instanceof ScalarNode;
  }

  /** As written, so that 1.10 and 007 stay what the user typed. */
  public String text() {
    if (!(node instanceof ScalarNode scalar)) {
      throw error(
          "expected one value but found %s; put quotes around it if it is text", describe());
    }
    if (scalar.getValue().indexOf('\0') >= 0) {
      throw error("holds a NUL character, which no command can take; remove it");
    }
    return scalar.getValue();
  }

  /** Reads the text with a parser whose complaints lack only the place. */
  public <T> T as(Function<String, T> parser) {
    String text = text().strip();
    try {
      return parser.apply(text);
    } catch (BadInput e) {
      throw error("%s", e.getMessage());
    }
  }

  /** A name that Google spells in lower case. */
  public String lowerCase(String pattern, String what, String example) {
    String text = text().strip().toLowerCase(Locale.ROOT);
    if (text.length() > 500 || !text.matches(pattern)) {
      throw error("'%s' is not %s; write it like %s", text(), what, example);
    }
    return text;
  }

  public int number(int least, int most) {
    String text = isScalar() ? text().strip() : "";
    if (!text.matches("-?\\d{1,9}")
        || Integer.parseInt(text) < least
        || Integer.parseInt(text) > most) {
      throw error("found %s; write a whole number from %d to %d", describe(), least, most);
    }
    return Integer.parseInt(text);
  }

  public boolean bool() {
    return switch (isScalar() ? text().strip().toLowerCase(Locale.ROOT) : "") {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw error("found %s; write true or false", describe());
    };
  }

  public Duration duration() {
    return as(Durations::parse);
  }

  public Duration positiveDuration() {
    if (duration().isZero()) {
      throw error("is no time at all; write it like 2h");
    }
    return duration();
  }

  /** Zero or more. */
  public double decimal() {
    String text = isScalar() ? text().strip() : "";
    if (!text.matches("\\d{1,9}(\\.\\d{1,12})?|\\.\\d{1,12}")) {
      throw error("found %s; write a number, like 12 or 0.5", describe());
    }
    return Double.parseDouble(text);
  }

  /** A path that stays inside the working directory, without dots or spare slashes. */
  public String innerPath(String written, String example) {
    List<String> parts =
        Stream.of(written.strip().split("/"))
            .filter(part -> !part.isEmpty() && !part.equals("."))
            .toList();
    if (parts.isEmpty() || parts.contains("..") || written.strip().matches("[/~].*")) {
      throw error(
          "'%s' is not a path inside the working directory; write it like %s", written, example);
    }
    return String.join("/", parts);
  }

  public String oneOf(List<String> choices) {
    String text = text().strip();
    return choices.stream()
        .filter(choice -> choice.equalsIgnoreCase(text.replace('_', '-')))
        .findFirst()
        .orElseThrow(() -> error("'%s' is not known; %s", text, advice(text, choices)));
  }

  /** A list; a single value stands for a list of one. */
  public List<Field> items(int most) {
    if (isScalar()) {
      return List.of(this);
    }
    if (!(node instanceof SequenceNode list)) {
      throw error("found %s; write a list, like [a, b]", describe());
    }
    if (list.getValue().size() > most) {
      throw error("has %d items; the limit is %d", list.getValue().size(), most);
    }
    return list.getValue().stream().map(item -> new Field(file, path, item)).toList();
  }

  /** A mapping whose keys are the user's own. */
  public Map<String, Field> entries() {
    return entries(Field::text);
  }

  /** A mapping whose keys are these, in any letter case. */
  public Section section(String... keys) {
    return new Section(this, entries(key -> known(key, List.of(keys))));
  }

  private Map<String, Field> entries(Function<Field, String> naming) {
    if (!(node instanceof MappingNode mapping)) {
      throw error("found %s; write keys and values, like {key: value}", describe());
    }
    Map<String, Field> fields = new LinkedHashMap<>();
    for (NodeTuple entry : mapping.getValue()) {
      Field key = new Field(file, path, entry.getKeyNode());
      String name = naming.apply(key);
      String below = path.isEmpty() ? name : path + "." + name;
      if (fields.put(name, new Field(file, below, entry.getValueNode())) != null) {
        throw key.error("'%s' is given twice; keep one", name);
      }
    }
    return fields;
  }

  private static String known(Field key, List<String> keys) {
    String text = key.text();
    return keys.stream()
        .filter(text::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(() -> key.error("unknown key '%s'; %s", text, advice(text, keys)));
  }

  private static String advice(String wrong, List<String> choices) {
    return advice(wrong, choices, "use one of: " + String.join(", ", choices));
  }

  /** Suggests the nearest choice, if any is near. */
  public static String advice(String wrong, Collection<String> choices, String otherwise) {
    String typed = wrong.toLowerCase(Locale.ROOT);
    LevenshteinDistance near = new LevenshteinDistance(typed.length() < 5 ? 2 : 3);
    Function<String, Integer> distance = word -> near.apply(typed, word.toLowerCase(Locale.ROOT));
    return choices.stream()
        .filter(choice -> distance.apply(choice) >= 0)
        .min(comparing(distance))
        .map(choice -> "did you mean '" + choice + "'?")
        .orElse(otherwise);
  }

  private String describe() {
    if (node instanceof ScalarNode scalar) {
      return "'" + scalar.getValue() + "'";
    }
    return isList() ? "a list" : "keys and values";
  }
}
