package dev.respot.cli.render;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cloud.Json;
import dev.respot.view.Formats;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Records with the same fields, printed as a table, JSON or CSV. */
public record Rows(List<String> columns, List<ObjectNode> rows) {

  public void printTable(Terminal terminal, List<String> shown) {
    Table table =
        new Table(
            shown.stream().map(column -> column.toUpperCase(Locale.ROOT)).toArray(String[]::new));
    for (ObjectNode row : rows) {
      table.add(shown.stream().map(column -> cell(row, column)).toArray());
    }
    table.print(terminal);
  }

  public void printJson(Terminal terminal) {
    terminal.json(Json.MAPPER.createArrayNode().addAll(rows));
  }

  public void printCsv(Terminal terminal) {
    terminal.say(String.join(",", columns));
    for (ObjectNode row : rows) {
      terminal.say(
          columns.stream()
              .map(column -> csvCell(row.path(column).asText("")))
              .collect(joining(",")));
    }
  }

  private static @Nullable String cell(ObjectNode row, String column) {
    JsonNode value = row.path(column);
    if (value.isNull()) {
      return null;
    }
    return column.equals("time") ? Formats.time(Instant.parse(value.asText())) : value.asText();
  }

  /** A spreadsheet would run a cell that starts like a formula (rule 8). */
  public static String csvCell(String text) {
    String line = Terminal.oneLine(text);
    String inert = line.strip().matches("[-=+@].*") ? "'" + line : line;
    return inert.matches(".*[\",;].*") ? '"' + inert.replace("\"", "\"\"") + '"' : inert;
  }
}
