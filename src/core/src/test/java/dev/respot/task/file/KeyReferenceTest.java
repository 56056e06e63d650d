package dev.respot.task.file;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The manual's tables of keys and the published schema follow from the keys' declarations. With
 * {@code -Drespot.rewriteDocs=true} this test writes them.
 */
class KeyReferenceTest {
  private static final Path DOCS = Path.of(System.getProperty("respot.root"), "docs");
  private static final Pattern TABLE = Pattern.compile("(<!-- keys: (\\w+) -->\n)(\\|.*\n)+");
  private static final Map<String, KeyGroup> GROUPS =
      Map.of(
          "task",
          TaskKeys.KEYS,
          "program",
          ProgramKeys.KEYS,
          "checkpoints",
          CheckpointKeys.KEYS,
          "policy",
          PolicyKeys.KEYS,
          "cost",
          CostKeys.KEYS,
          "gke",
          GkeKeys.KEYS);

  private record Row(String path, Key<?> key) {}

  @ParameterizedTest
  @ValueSource(strings = {"tasks.md", "gke.md"})
  void theTablesAreAsDeclared(String page) throws IOException {
    String text = Files.readString(DOCS.resolve(page));

    assertThat(text).containsPattern(TABLE);
    assertHolds(
        page,
        TABLE
            .matcher(text)
            .replaceAll(found -> Matcher.quoteReplacement(found.group(1) + table(found.group(2)))));
  }

  @Test
  void theSchemaIsAsDeclared() throws IOException {
    assertHolds("task.schema.json", TaskSchema.json().toPrettyString() + "\n");
  }

  private static void assertHolds(String file, String expected) throws IOException {
    if (Boolean.getBoolean("respot.rewriteDocs")) {
      Files.writeString(DOCS.resolve(file), expected);
    }
    assertThat(DOCS.resolve(file))
        .as("run this test with -Drespot.rewriteDocs=true")
        .hasContent(expected);
  }

  private static String table(String name) {
    if (name.equals("machines")) {
      return machines();
    }
    return "| Key | Default | Meaning |\n|---|---|---|\n"
        + rows("", GROUPS.get(name).keys()).map(row -> line(row, "")).collect(joining());
  }

  /** A key that several forms share has one row. Those of GKE alone are on its own page. */
  private static String machines() {
    Map<Row, List<String>> forms = new LinkedHashMap<>();
    for (Key<?> form : MachineKeys.FORMS.keys()) {
      rows(
              "",
              form.type().keys().stream()
                  .filter(key -> !GkeKeys.KEYS.keys().contains(key))
                  .toList())
          .forEach(
              row ->
                  forms
                      .computeIfAbsent(row, any -> new ArrayList<>())
                      .add("`" + form.name() + "`"));
    }
    return "| Key | Under | Default | Meaning |\n|---|---|---|---|\n"
        + forms.entrySet().stream()
            .map(each -> line(each.getKey(), String.join(", ", each.getValue()) + " | "))
            .collect(joining());
  }

  private static Stream<Row> rows(String above, List<Key<?>> keys) {
    return keys.stream()
        .flatMap(
            key ->
                Stream.concat(
                    Stream.of(new Row(above + key.name(), key)),
                    rows(above + key.name() + ".", key.type().keys())));
  }

  private static String line(Row row, String under) {
    Key<?> key = row.key();
    String byDefault =
        key.defaultInWords() != null
            ? key.defaultInWords()
            : key.isRequired()
                ? ""
                : key.writtenDefault().map(KeyReferenceTest::written).orElse("none");
    return "| `%s` | %s%s | %s |\n"
        .formatted(row.path(), under, byDefault, (key.help() + " " + key.type().range()).strip())
        .replace("|  |", "| |");
  }

  private static String written(Object value) {
    return value instanceof Number ? value.toString().replaceFirst("\\.0$", "") : "`" + value + "`";
  }
}
