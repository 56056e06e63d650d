package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.PipelineControl;
import dev.respot.cli.render.Table;
import dev.respot.cloud.Json;
import dev.respot.record.Amounts;
import dev.respot.record.Payer;
import dev.respot.view.Formats;
import dev.respot.view.Spend;
import dev.respot.view.TaskFilter;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "spend",
    description = "Say what the tasks have cost, with those that were replaced or deleted.",
    sortOptions = false)
final class SpendCommand extends Subcommand {
  private static final String LABEL = "label:";

  @Option(
      names = "--since",
      paramLabel = "WHEN",
      description = "From this date or time (UTC), or this long ago (default: 30d).")
  String since = "30d";

  @Option(
      names = "--by",
      paramLabel = "KEY",
      description = "A line for each owner, pipeline, task, day or label:KEY (default: task).")
  String by = "task";

  @Option(
      names = {"-l", "--label"},
      paramLabel = "KEY=VALUE",
      description = "Only tasks with this label; repeat it to need several.")
  Map<String, String> labels = new LinkedHashMap<>();

  @Option(names = "--mine", description = "Only tasks that you submitted.")
  boolean mine;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Only this pipeline's tasks.")
  @Nullable String pipeline;

  @Option(names = "--json", description = "Print a JSON object on each line, and no total.")
  boolean json;

  @Override
  public Integer call() {
    Instant start = When.parse("--since", since);
    String key = by.strip().toLowerCase(Locale.ROOT);
    Function<Spend, List<Spend.Line>> grouping = grouping(key);
    TaskFilter filter = new TaskFilter(labels, List.of(), mine ? terminal().user() : null);
    Client client = connect();
    if (pipeline != null) {
      new PipelineControl(client).require(pipeline);
    }
    Spend spend =
        client
            .tasks
            .spend(start)
            .where(
                run ->
                    filter.matches(run)
                        && (pipeline == null || pipeline.equalsIgnoreCase(run.pipeline())));
    List<Spend.Line> lines = grouping.apply(spend);
    if (json) {
      lines.forEach(line -> terminal().jsonLine(json(line)));
    } else if (lines.isEmpty()) {
      terminal().note("Nothing was spent since " + Formats.time(start) + ".");
    } else {
      print(key.replace(LABEL, ""), lines, spend);
    }
    spend.problems().forEach(terminal()::error);
    return spend.problems().isEmpty() ? DONE : FAILED;
  }

  private Function<Spend, List<Spend.Line>> grouping(String key) {
    if (key.startsWith(LABEL) && !key.equals(LABEL)) {
      return spend -> spend.by(run -> run.labels().get(key.substring(LABEL.length())));
    }
    return switch (key) {
      case "owner" -> spend -> spend.by(Payer::owner);
      case "pipeline" -> spend -> spend.by(Payer::pipeline);
      case "task" -> spend -> spend.by(run -> run.task().name());
      case "day" -> Spend::byDay;
      default ->
          throw new BadInput(
              "--by: '" + by + "' is not known; write owner, pipeline, task, day or label:KEY");
    };
  }

  private void print(String heading, List<Spend.Line> lines, Spend spend) {
    Table table =
        new Table(
            heading.toUpperCase(Locale.ROOT), "COST", "MACHINES", "EGRESS", "STORAGE", "SAVED");
    lines.forEach(line -> add(table, requireNonNullElse(line.key(), "(none)"), line.amounts()));
    add(table, "In all", spend.total());
    table.print(terminal());
    terminal()
        .note(
            "Since %s, at list prices. The saving is against on-demand."
                .formatted(Formats.time(spend.since())));
  }

  private static void add(Table table, String key, Amounts amounts) {
    table.add(
        key,
        Formats.usd(amounts.costUsd()) + (amounts.incomplete() ? " or more" : ""),
        Formats.usd(amounts.machinesUsd()),
        Formats.usd(amounts.egressUsd()),
        Formats.usd(amounts.storageUsd()),
        Formats.usd(amounts.savedUsd()));
  }

  private static ObjectNode json(Spend.Line line) {
    Amounts amounts = line.amounts();
    return Json.MAPPER
        .createObjectNode()
        .put("key", line.key())
        .put("costUsd", amounts.costUsd())
        .put("machinesUsd", amounts.machinesUsd())
        .put("egressUsd", amounts.egressUsd())
        .put("storageUsd", amounts.storageUsd())
        .put("savedUsd", amounts.savedUsd())
        .put("incomplete", amounts.incomplete());
  }
}
