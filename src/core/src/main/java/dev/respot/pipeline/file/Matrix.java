package dev.respot.pipeline.file;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.respot.task.file.yaml.Field;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** A pipeline's matrix: each key's values, as text and in the file's order. */
record Matrix(Map<String, List<String>> values) {
  static final Matrix NONE = new Matrix(Map.of());

  /** After a dollar sign, braces are the shell's. */
  static final Pattern PLACEHOLDER = Pattern.compile("(?<!\\$)\\{([A-Za-z]\\w*)}");

  private static final int MAX_KEYS = 8;
  private static final int MAX_VALUE_LENGTH = 4096;

  static Matrix read(Field field) {
    Map<String, List<String>> values = new LinkedHashMap<>();
    field
        .entries()
        .forEach(
            (key, list) -> {
              if (!key.matches("(?!(name|step|checkpoint)$)[A-Za-z]\\w{0,39}")
                  || values.size() == MAX_KEYS) {
                throw list.error(
                    "use at most %d keys of letters, digits and underscores, and none called name, step or checkpoint",
                    MAX_KEYS);
              }
              values.put(key, valuesOf(list));
            });
    return new Matrix(values);
  }

  private static List<String> valuesOf(Field list) {
    Set<String> values = new LinkedHashSet<>();
    for (Field item : list.isEmpty() ? List.<Field>of() : list.items(PipelineFile.MAX_TASKS)) {
      if (item.text().length() > MAX_VALUE_LENGTH) {
        throw item.error(
            "a value is over the limit of %d characters; put it in a file in workdir",
            MAX_VALUE_LENGTH);
      } else if (!values.add(item.text())) {
        throw item.error("'%s' is given twice; keep one", item.text());
      }
    }
    if (values.isEmpty()) {
      throw list.error("has no values; write a list, like [ca, lt]");
    }
    return List.copyOf(values);
  }

  /** The keys that the text uses, in the matrix's order. */
  List<String> keysIn(String text) {
    Set<String> used =
        PLACEHOLDER.matcher(text).results().map(match -> match.group(1)).collect(toSet());
    return values.keySet().stream().filter(used::contains).toList();
  }

  /** How many combinations those keys have. It cannot overflow. */
  double size(List<String> keys) {
    return keys.stream()
        .mapToDouble(key -> requireNonNull(values.get(key)).size())
        .reduce(1, (one, other) -> one * other);
  }

  /** Every combination of those keys, each added to {@code given}. The last key changes fastest. */
  List<Map<String, String>> rows(List<String> keys, Map<String, String> given) {
    List<Map<String, String>> rows = List.of(given);
    for (String key : keys) {
      rows =
          rows.stream()
              .flatMap(
                  row ->
                      requireNonNull(values.get(key)).stream().map(value -> with(row, key, value)))
              .toList();
    }
    return rows;
  }

  private static Map<String, String> with(Map<String, String> row, String key, String value) {
    Map<String, String> longer = new LinkedHashMap<>(row);
    longer.put(key, value);
    return longer;
  }
}
