package dev.respot.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.render.Rows;
import dev.respot.cloud.Json;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import dev.respot.termination.TerminationRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "terminations",
    description = "List why machines ended, managed or not, one row for each end.")
final class TerminationsCommand extends Subcommand {
  private static final List<String> COLUMNS =
      List.of(
          "time",
          "reason",
          "project",
          "zone",
          "machine",
          "machineId",
          "task",
          "attempt",
          "actor",
          "evidence");

  @Option(
      names = "--since",
      paramLabel = "WHEN",
      description = "From this date or time (UTC), or this long ago, like 7d.")
  @Nullable String since;

  @Option(
      names = "--until",
      paramLabel = "WHEN",
      description = "Before this date or time, or this long ago.")
  @Nullable String until;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      split = ",",
      description = "Only these zones or regions.")
  List<String> zones = new ArrayList<>();

  @Option(
      names = "--reason",
      paramLabel = "REASON",
      split = ",",
      description = "Only these reasons, like PREEMPTED.")
  List<Reason> reasons = new ArrayList<>();

  @Option(names = "--task", paramLabel = "TASK", description = "Only this task's machines.")
  @Nullable String task;

  @Option(names = "--summary", description = "Count them by zone and reason.")
  boolean summary;

  @Option(names = "--json", description = "Print a JSON array.")
  boolean json;

  @Option(names = "--csv", description = "Print CSV.")
  boolean csv;

  @Override
  public Integer call() {
    if (json && csv) {
      throw new BadInput("give --json or --csv, not both");
    }
    Instant from = since == null ? null : When.parse("--since", since);
    Instant to = until == null ? Instant.MAX : When.parse("--until", until);
    Client client = connect();
    List<TerminationRecord> ends =
        client.deployment.terminationsSince(from).stream()
            .filter(end -> end.at().isBefore(to) && isWanted(end))
            .toList();
    Rows rows =
        summary
            ? summarize(ends)
            : new Rows(COLUMNS, ends.stream().map(TerminationsCommand::row).toList());
    if (json) {
      rows.printJson(terminal());
    } else if (csv) {
      rows.printCsv(terminal());
    } else if (ends.isEmpty()) {
      terminal().note("No terminations match.");
    } else {
      rows.printTable(
          terminal(),
          summary
              ? rows.columns()
              : List.of("time", "reason", "zone", "machine", "task", "evidence"));
    }
    return DONE;
  }

  private boolean isWanted(TerminationRecord end) {
    String zone = requireNonNullElse(end.zone(), "") + "-";
    return (zones.isEmpty()
            || zones.stream()
                .anyMatch(wanted -> zone.startsWith(wanted.toLowerCase(Locale.ROOT) + "-")))
        && (reasons.isEmpty() || reasons.contains(requireNonNull(end.end()).reason()))
        && (task == null || task.equalsIgnoreCase(end.task()));
  }

  private static ObjectNode row(TerminationRecord terminationRecord) {
    Termination end = requireNonNull(terminationRecord.end());
    return Json.MAPPER
        .createObjectNode()
        .put("time", terminationRecord.at().toString())
        .put("reason", end.reason().name())
        .put("project", terminationRecord.project())
        .put("zone", terminationRecord.zone())
        .put("machine", terminationRecord.machine())
        .put("machineId", terminationRecord.machineId())
        .put("task", terminationRecord.task())
        .put("attempt", terminationRecord.attempt())
        .put("actor", end.actor())
        .put("evidence", end.evidence());
  }

  private static Rows summarize(List<TerminationRecord> ends) {
    Map<String, Map<Reason, Integer>> counts = new TreeMap<>();
    for (TerminationRecord end : ends) {
      counts
          .computeIfAbsent(
              requireNonNullElse(end.zone(), "unknown"), zone -> new EnumMap<>(Reason.class))
          .merge(requireNonNull(end.end()).reason(), 1, Integer::sum);
    }
    List<ObjectNode> rows = new ArrayList<>();
    counts.forEach(
        (zone, byReason) ->
            byReason.forEach(
                (reason, count) ->
                    rows.add(
                        Json.MAPPER
                            .createObjectNode()
                            .put("zone", zone)
                            .put("reason", reason.name())
                            .put("count", count))));
    return new Rows(List.of("zone", "reason", "count"), rows);
  }
}
