package dev.respot.cli.render;

import dev.respot.cli.terminal.Terminal;
import dev.respot.task.TaskState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Columns of text, aligned. */
public final class Table {
  private record Cell(String text, Terminal.Colour colour) {}

  private final List<List<Cell>> rows = new ArrayList<>();

  public Table(String... headings) {
    add((Object[]) headings);
  }

  /** A null cell is a dash, and a task's state has its colour. */
  public void add(@Nullable Object... cells) {
    List<Cell> row = new ArrayList<>();
    for (Object cell : cells) {
      String text = Terminal.oneLine(cell == null ? "-" : cell.toString());
      Terminal.Colour colour =
          cell instanceof TaskState state ? Terminal.Colour.of(state) : Terminal.Colour.PLAIN;
      row.add(new Cell(text, colour));
    }
    rows.add(row);
  }

  public void print(Terminal terminal) {
    int[] widths = new int[rows.get(0).size()];
    for (List<Cell> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).text().length());
      }
    }
    for (List<Cell> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        Cell cell = row.get(i);
        line.append(terminal.paint(cell.text(), cell.colour()));
        line.append(" ".repeat(widths[i] - cell.text().length() + 2));
      }
      terminal.out().println(line.toString().stripTrailing());
    }
  }
}
