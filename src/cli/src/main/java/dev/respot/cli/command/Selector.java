package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskName;
import dev.respot.task.TaskState;
import dev.respot.view.TaskFilter;
import dev.respot.view.TaskList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Chooses tasks by their names, labels, states and owner. */
final class Selector {
  @Option(
      names = {"-l", "--label"},
      paramLabel = "KEY=VALUE",
      description = "Only tasks with this label; repeat it to need several.")
  Map<String, String> labels = new LinkedHashMap<>();

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      description = "Only tasks in one of these states: ${COMPLETION-CANDIDATES}.")
  List<TaskState> states = new ArrayList<>();

  @Option(names = "--mine", description = "Only tasks that you submitted.")
  boolean mine;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  boolean isGiven() {
    return !labels.isEmpty() || !states.isEmpty() || mine;
  }

  boolean matches(TaskRecord record) {
    String owner = mine ? ((Subcommand) command.userObject()).terminal().user() : null;
    return new TaskFilter(labels, states, owner).matches(record);
  }

  /** Those of the named tasks that match, or with no names, every task that does, however old. */
  TaskList choose(Client client, List<String> names) {
    if (!names.isEmpty()) {
      List<String> distinct = names.stream().map(TaskName::parse).distinct().toList();
      return new TaskList(client.fanout().map(distinct, client::require), List.of(), false)
          .where(this::matches);
    }
    boolean isCurrent = !states.isEmpty() && states.stream().noneMatch(TaskState::isFinished);
    TaskList list = (isCurrent ? client.tasks.current() : client.tasks.all()).where(this::matches);
    return new TaskList(list.records(), list.problems(), false);
  }

  /** As {@link #choose}, for a command that would do nothing, and seem to succeed, with no task. */
  TaskList require(Client client, List<String> names) {
    TaskList list = choose(client, names);
    if (list.records().isEmpty() && list.problems().isEmpty()) {
      throw new BadInput("no task matches; list them with: respot status --all");
    }
    return list;
  }
}
