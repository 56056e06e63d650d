package dev.respot.cli.command;

import dev.respot.cli.client.Client;
import dev.respot.cli.render.StatusText;
import dev.respot.record.TaskRecord;
import dev.respot.view.ChangeFeed;
import dev.respot.view.Formats;
import dev.respot.view.StatusJson;
import dev.respot.view.TaskList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description = "Say what a task is doing and why each attempt ended, or list the tasks.")
final class StatusCommand extends Subcommand {
  @Parameters(
      paramLabel = "TASK",
      arity = "0..*",
      description =
          "One in full, or several as a list. Without any: the unfinished, the failed, and the last 20 that finished.")
  List<String> tasks = new ArrayList<>();

  @Option(names = "--all", description = "List every task.")
  boolean all;

  @Option(
      names = {"-w", "--watch"},
      description = "Keep printing changes until every task has ended or paused.")
  boolean watch;

  @Option(
      names = "--json",
      description = "Print JSON: an object for a task, an array for the list.")
  boolean json;

  @Mixin Selector selector;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Show a pipeline's tasks as a grid of its matrix by its stages.")
  @Nullable String pipeline;

  @Override
  public Integer call() {
    PipelineCommands.requireOneOf(!tasks.isEmpty() || selector.isGiven(), pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).status(watch, all, json);
    }
    Client client = connect();
    if (tasks.size() != 1) {
      return list(client);
    }
    TaskRecord record = client.require(tasks.get(0));
    if (watch && !record.state().isAtRest()) {
      record = follow(client, record);
    }
    if (json) {
      terminal().json(StatusJson.of(client.tasks.view(record)));
    } else {
      new StatusText(terminal()).print(client.tasks.view(record));
    }
    return DONE;
  }

  private TaskRecord follow(Client client, TaskRecord first) {
    ChangeFeed feed = new ChangeFeed(client.tasks, first.id(), Math.max(0, first.changes() - 10));
    Consumer<String> print = json ? terminal()::note : terminal()::sayNow;
    Predicate<TaskRecord> printUntilRest =
        record -> {
          feed.upTo(record)
              .forEach(change -> print.accept(Formats.time(change.at()) + "  " + change.message()));
          return record.state().isAtRest() || terminal().isCutOff();
        };
    TaskRecord last = client.awaitRecord(first.id().name(), null, printUntilRest).orElseThrow();
    print.accept("");
    return last;
  }

  private int list(Client client) {
    boolean isChosen = !tasks.isEmpty() || selector.isGiven();
    TaskList list =
        watch && isChosen
            ? selector.require(client, tasks)
            : all || isChosen ? selector.choose(client, tasks) : client.tasks.current();
    List<TaskRecord> records = watch ? followAll(client, list.records()) : list.records();
    if (json) {
      terminal().json(StatusJson.of(client.tasks.views(records)));
    } else if (records.isEmpty()) {
      terminal()
          .note(isChosen ? "No task matches." : "No tasks. Start one with: respot submit FILE");
    } else {
      new StatusText(terminal()).printList(records, client.tasks.lastErrors(records));
    }
    if (list.partial()) {
      terminal()
          .note(
              "Older tasks that succeeded or were cancelled are left out; add --all to see them.");
    }
    return report(list);
  }

  private List<TaskRecord> followAll(Client client, List<TaskRecord> first) {
    TaskWatch lines = new TaskWatch(client, terminal(), json, first);
    List<TaskRecord> records = first;
    Predicate<TaskRecord> isAtRest = record -> record.state().isAtRest();
    if (!json && !records.stream().allMatch(isAtRest)) {
      new StatusText(terminal()).printList(records, client.tasks.lastErrors(records));
      terminal().sayNow("");
    }
    while (!records.stream().allMatch(isAtRest) && !terminal().isCutOff()) {
      lines.pauseBeforeLookingAt((int) records.stream().filter(isAtRest.negate()).count());
      records =
          client
              .fanout()
              .map(records, it -> isAtRest.test(it) ? it : client.require(it.id().name()));
      lines.tell(records);
    }
    return records;
  }
}
