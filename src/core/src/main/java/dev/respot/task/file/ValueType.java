package dev.respot.task.file;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.ObjectUri;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How a key's value is read, and how the schema and the manual describe that.
 *
 * @param range its limits as a sentence; empty if it has none to tell
 * @param keys those below it
 */
public record ValueType<T>(
    Function<Field, T> reader, Map<String, Object> schema, String range, List<Key<?>> keys) {
  static final ValueType<String> STRING = of("string", Field::text);

  /** Numbers and the like are taken as they were typed. */
  static final ValueType<String> TEXT = STRING.orAlso("number").orAlso("boolean");

  static final ValueType<Boolean> BOOL = of("boolean", Field::bool);
  static final ValueType<Double> DECIMAL = of("number", Field::decimal).with("minimum", 0);
  static final ValueType<Duration> DURATION =
      of("string", Field::duration)
          .with(
              "pattern",
              "^(\\s*\\d+(\\.\\d+)?\\s*([dD]|[hH][rR]?|[mM]([iI][nN])?|[sS]([eE][cC])?))+$");
  static final ValueType<Duration> POSITIVE_DURATION = DURATION.readBy(Field::positiveDuration);
  static final ValueType<ObjectUri> BUCKET_PATH =
      parsed(ObjectUri::parse).with("pattern", "^gs://[a-z0-9]");

  private static <T> ValueType<T> of(String type, Function<Field, T> reader) {
    return new ValueType<>(reader, Map.of("type", List.of(type)), "", List.of());
  }

  /** Text that a parser reads, whose complaints lack only the place. */
  static <T> ValueType<T> parsed(Function<String, T> parser) {
    return of("string", field -> field.as(parser));
  }

  /** A name that Google spells in lower case. */
  static ValueType<String> lowerCase(String pattern, String what, String example) {
    return of("string", field -> field.lowerCase(pattern, what, example));
  }

  /** A name, or a path from {@code projects/} on. */
  static ValueType<String> resource(String what) {
    return lowerCase("(?!.*\\.\\.)[-a-z0-9/:._]+", what, "my-name, or as its full path")
        .map(
            text ->
                text.replaceFirst("^https://.*?/(?=projects/)", "")
                    .replace("/instancetemplates/", "/instanceTemplates/"));
  }

  static ValueType<Integer> number(int least, int most) {
    return of("integer", field -> field.number(least, most))
        .with("minimum", least)
        .with("maximum", most)
        .withRange(String.format(Locale.ROOT, "From %,d to %,d.", least, most));
  }

  static ValueType<String> oneOf(List<String> choices) {
    return of("string", field -> field.oneOf(choices))
        .with("enum", choices)
        .withRange("One of `" + String.join("`, `", choices) + "`.");
  }

  /** A single value stands for a list of one. */
  static <T> ValueType<List<T>> listOf(ValueType<T> item, int most) {
    return of("array", field -> field.items(most).stream().map(item.reader).toList())
        .with("type", Stream.concat(Stream.of("array"), item.types().stream()).toList())
        .with("items", item.schema)
        .with("maxItems", most)
        .withRange(
            (String.format(Locale.ROOT, "Up to %,d. ", most)
                    + item.range.replace("From", "Each from"))
                .strip());
  }

  /** A mapping whose keys are the user's own. Its values are left to be read by that type. */
  static ValueType<Map<String, Field>> entriesOf(ValueType<?> value) {
    return of("object", Field::entries).with("additionalProperties", value.schema);
  }

  /** Takes a group that has all of its keys. */
  static ValueType<Section> section(KeyGroup group) {
    List<Key<?>> keys = group.keys();
    Map<String, Object> properties = new LinkedHashMap<>();
    keys.forEach(key -> properties.put(key.name(), key.schema()));
    List<String> required = keys.stream().filter(Key::isRequired).map(Key::name).toList();
    ValueType<Section> type =
        new ValueType<>(
                field -> field.section(group.names().toArray(String[]::new)),
                Map.of("type", List.of("object")),
                "",
                keys)
            .with("properties", properties)
            .with("additionalProperties", false);
    return required.isEmpty() ? type : type.with("required", required);
  }

  /** As {@link #section}, or a single value that stands for that one key of it. */
  static ValueType<Section> sectionOr(Key<?> main, KeyGroup group) {
    ValueType<Section> whole = section(group);
    return whole
        .orAlso("string")
        .readBy(
            field ->
                field.isScalar()
                    ? new Section(field, Map.of(main.name(), field))
                    : whole.read(field));
  }

  /** As {@link #section}; or {@code true} for one with no keys, or {@code false} for none. */
  static ValueType<Optional<Section>> sectionOrSwitch(KeyGroup group) {
    ValueType<Section> whole = section(group);
    return whole
        .orAlso("boolean")
        .readBy(
            field ->
                field.isScalar()
                    ? Optional.of(new Section(field, Map.of())).filter(any -> field.bool())
                    : Optional.of(whole.read(field)));
  }

  T read(Field field) {
    return reader.apply(field);
  }

  /** The same values, made into something else. */
  <U> ValueType<U> readBy(Function<Field, U> other) {
    return new ValueType<>(other, schema, range, keys);
  }

  <U> ValueType<U> map(Function<T, U> next) {
    return readBy(reader.andThen(next));
  }

  /** With one more word of JSON Schema. */
  ValueType<T> with(String word, Object value) {
    Map<String, Object> more = new LinkedHashMap<>(schema);
    more.put(word, value);
    return new ValueType<>(reader, more, range, keys);
  }

  /** For a reader that takes that JSON type too. */
  ValueType<T> orAlso(String type) {
    return with("type", Stream.concat(types().stream(), Stream.of(type)).toList());
  }

  ValueType<T> withRange(String sentence) {
    return new ValueType<>(reader, schema, sentence, keys);
  }

  private List<?> types() {
    return (List<?>) requireNonNull(schema.get("type"));
  }
}
