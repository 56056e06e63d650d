package dev.respot.task.file;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.FormatMethod;
import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One key of a task file. The reader, the schema, the display and the manual's tables all follow
 * from its declaration.
 *
 * @param help Markdown, with links as from a page in {@code docs/}
 * @param byDefault its value when it is left out, if that is always the same
 * @param defaultInWords for the manual, if no such value tells it
 * @param example set if the key is required
 * @param shown gives its value in an accepted task, for {@code status} and the dashboard
 */
public record Key<T>(
    String name,
    ValueType<T> type,
    String help,
    @Nullable T byDefault,
    @Nullable String defaultInWords,
    @Nullable String example,
    @Nullable Function<TaskSpec, @Nullable Object> shown) {
  static <T> Key<T> of(String name, ValueType<T> type, String help) {
    return new Key<>(name, type, help, null, null, null, null);
  }

  Key<T> orElse(@Nullable T value) {
    return new Key<>(name, type, help, value, defaultInWords, example, shown);
  }

  Key<T> defaultsTo(String words) {
    return new Key<>(name, type, help, byDefault, words, example, shown);
  }

  Key<T> required(String like) {
    return new Key<>(name, type, help, byDefault, defaultInWords, like, shown);
  }

  Key<T> shownAs(Function<TaskSpec, @Nullable Object> value) {
    return new Key<>(name, type, help, byDefault, defaultInWords, example, value);
  }

  public boolean isRequired() {
    return example != null;
  }

  Optional<Field> field(Section keys) {
    return keys.get(name);
  }

  boolean isIn(Section keys) {
    return field(keys).isPresent();
  }

  /** Empty if the file leaves it out. */
  Optional<T> given(Section keys) {
    return field(keys).map(type::read);
  }

  @Nullable T orNull(Section keys) {
    return given(keys).orElse(byDefault);
  }

  /** For a key that is required, or has a default. */
  T get(Section keys) {
    return example != null ? require(keys, example) : requireNonNull(orNull(keys));
  }

  /** For a key that other keys have made necessary. */
  T require(Section keys, String like) {
    return type.read(keys.require(name, like));
  }

  /** A complaint at the key's line, or at its section's if it is left out. */
  @FormatMethod
  BadInput error(Section keys, String format, Object... values) {
    return field(keys).orElse(keys.owner()).error(format, values);
  }

  void refuse(Section keys, String why) {
    if (isIn(keys)) {
      throw error(keys, "%s", why);
    }
  }

  /** Its default as a file would give it. */
  public Optional<Object> writtenDefault() {
    return Optional.<Object>ofNullable(byDefault)
        .filter(value -> !(value instanceof Collection<?> || value instanceof Map<?, ?>))
        .map(
            value ->
                value instanceof Duration time
                    ? Durations.format(time)
                    : value instanceof Enum<?> choice
                        ? choice.name().toLowerCase(Locale.ROOT)
                        : value);
  }

  Map<String, Object> schema() {
    Map<String, Object> schema = new LinkedHashMap<>();
    schema.put("description", help.replaceAll("\\[([^\\[\\]]+)]\\([^)]+\\)", "$1"));
    schema.putAll(type.schema());
    writtenDefault().ifPresent(value -> schema.put("default", value));
    return schema;
  }
}
