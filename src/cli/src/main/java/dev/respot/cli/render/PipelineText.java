package dev.respot.cli.render;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import dev.respot.cli.terminal.Terminal;
import dev.respot.decide.Commands;
import dev.respot.pipeline.PipelineMembers;
import dev.respot.pipeline.PipelineMembers.Member;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.Formats;
import dev.respot.view.PipelineGrid;
import dev.respot.view.PipelineView;
import dev.respot.view.PipelineView.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pipeline as people read it. */
public record PipelineText(Terminal terminal) {
  private static final int MAX_ROWS = 100;
  private static final int MAX_TROUBLES = 20;
  private static final int MAX_RUNS = 100;

  /** Each task that a submit runs, and why. */
  public void printPlan(PipelineMembers pipelineMembers, boolean isDryRun) {
    List<Member> runs =
        pipelineMembers.members().stream().filter(member -> member.why() != null).toList();
    if (!runs.isEmpty()) {
      Table table = new Table(isDryRun ? "WOULD RUN" : "RUNS", "WHY");
      runs.stream()
          .limit(isDryRun ? runs.size() : MAX_RUNS)
          .forEach(member -> table.add(member.id().name(), member.why()));
      table.print(terminal);
    }
    if (!isDryRun && runs.size() > MAX_RUNS) {
      terminal.say("(" + (runs.size() - MAX_RUNS) + " more)");
    }
    if (!pipelineMembers.removed().isEmpty()) {
      terminal.say(
          (isDryRun ? "Would cancel" : "Cancelling")
              + " what the file no longer has: "
              + String.join(", ", pipelineMembers.removed())
              + ".");
    }
    List<String> kept = requireNonNullElse(pipelineMembers.kept(), List.of());
    if (!kept.isEmpty()) {
      terminal.say(
          (isDryRun ? "Would leave" : "Leaving")
              + " as they are, though the file has changed for them: "
              + String.join(", ", kept)
              + ".");
    }
    int unchanged = pipelineMembers.members().size() - runs.size() - kept.size();
    terminal.say(
        "%s %s, and %d %s unchanged."
            .formatted(
                Formats.count(runs.size(), "task"),
                isDryRun ? "would run" : "will run",
                unchanged,
                unchanged == 1 ? "is" : "are"));
  }

  public void print(PipelineView pipeline, double spentUsd, boolean all) {
    TaskState state = pipeline.state();
    Integer most = pipeline.record().maxRunning();
    terminal
        .out()
        .println(
            "Pipeline "
                + pipeline.record().name()
                + "  "
                + terminal.paint(state.name(), Terminal.Colour.of(state)));
    terminal.say(
        "%s: %s.%s"
            .formatted(
                Formats.count(pipeline.tasks().size(), "task"),
                pipeline.tally(),
                most == null ? "" : " At most " + most + " may run at once."));
    OptionalDouble left = pipeline.record().leftUsd(spentUsd);
    if (spentUsd > 0 || left.isPresent()) {
      terminal.say(
          "It has cost "
              + Formats.usd(spentUsd)
              + (left.isEmpty()
                  ? ""
                  : ", which leaves "
                      + Formats.usd(Math.max(0, left.getAsDouble()))
                      + " of its maxCost")
              + ".");
    }
    if (pipeline.record().pending() != null) {
      terminal.say("Its latest command has yet to reach all of them.");
    }
    terminal.say("");
    printGrid(pipeline, all);
    printTroubles(pipeline);
  }

  private void printGrid(PipelineView pipeline, boolean all) {
    PipelineGrid whole = PipelineGrid.of(pipeline);
    PipelineGrid grid = all ? whole : whole.limitedTo(MAX_ROWS);
    Table table =
        new Table(Stream.concat(Stream.of(""), grid.columns().stream()).toArray(String[]::new));
    grid.rows()
        .forEach(
            (row, cells) ->
                table.add(
                    Stream.concat(
                            Stream.of(row), grid.columns().stream().map(it -> words(cells.get(it))))
                        .toArray()));
    table.print(terminal);
    int hidden = whole.rows().size() - grid.rows().size();
    if (hidden > 0) {
      terminal.say(
          "(" + Formats.count(hidden, "more row") + ", with less going on; --all prints them)");
    }
  }

  private static @Nullable Object words(@Nullable MemberStatus task) {
    if (task == null || task.record() == null) {
      return task == null ? null : "(not there)";
    }
    if (task.record().awaitsSuccessor()) {
      return task.record().state() + " (to run again)";
    }
    return task.blockedBy() == null ? task.record().state() : "WAITING (blocked)";
  }

  /** What a person must see to, and what that holds up. */
  public void printTroubles(PipelineView pipeline) {
    Map<String, Long> blocked =
        pipeline.tasks().stream()
            .map(MemberStatus::blockedBy)
            .filter(Objects::nonNull)
            .collect(groupingBy(name -> name, Collectors.counting()));
    List<MemberStatus> troubles =
        pipeline.tasks().stream()
            .filter(task -> task.needsAPerson() && pipeline.record().pending() == null)
            .filter(
                task ->
                    task.record() == null
                        || task.record().state() == TaskState.FAILED
                        || blocked.containsKey(task.member().id().name())
                        || !task.record().note().endsWith("on request."))
            .toList();
    if (troubles.isEmpty()) {
      return;
    }
    terminal.say("");
    for (MemberStatus task : troubles.subList(0, Math.min(troubles.size(), MAX_TROUBLES))) {
      String name = task.member().id().name();
      TaskRecord record = task.record();
      String holds =
          blocked.containsKey(name)
              ? ", which blocks " + Formats.count(blocked.get(name), "task")
              : "";
      terminal.say(
          record == null
              ? name
                  + " is not there, since it was deleted or another task has taken its name"
                  + holds
                  + "."
              : name + " is " + record.state() + holds + ": " + record.note());
    }
    if (troubles.size() > MAX_TROUBLES) {
      terminal.say("(" + (troubles.size() - MAX_TROUBLES) + " more)");
    }
    boolean canResume =
        troubles.stream()
            .anyMatch(task -> task.record() != null && Commands.canResume(task.record()));
    terminal.say(
        "See one with: respot status TASK. "
            + (canResume
                ? "Go on with: respot resume TASK, or mend the file and submit it again."
                : "To go on, submit the file again."));
  }
}
