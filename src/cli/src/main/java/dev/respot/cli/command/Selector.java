package dev.respot.cli.command;

import dev.respot.lifecycle.TaskRecord;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Option;

/** Chooses tasks by their labels. */
final class Selector {
  @Option(
      names = {"-l", "--label"},
      paramLabel = "KEY=VALUE",
      description = "Only tasks with this label; repeat it to need several.")
  Map<String, String> labels = new LinkedHashMap<>();

  boolean matches(TaskRecord record) {
    return labels.entrySet().stream()
        .allMatch(
            label ->
                label
                    .getValue()
                    .equalsIgnoreCase(
                        record.spec().labels().get(label.getKey().toLowerCase(Locale.ROOT))));
  }
}
