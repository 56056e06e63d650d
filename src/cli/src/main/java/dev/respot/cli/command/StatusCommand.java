package dev.respot.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cli.client.Client;
import dev.respot.cli.render.StatusText;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.Json;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.view.ChangeFeed;
import dev.respot.view.Formats;
import dev.respot.view.StatusJson;
import dev.respot.view.TaskList;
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
      arity = "0..1",
      description = "Without it: unfinished tasks and the last 20 that finished.")
  @Nullable String task;

  @Option(names = "--all", description = "List every task.")
  boolean all;

  @Option(
      names = {"-w", "--watch"},
      description = "Keep printing changes until the task ends or pauses.")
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
    PipelineCommands.requireOneOf(task != null || !selector.labels.isEmpty(), pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).status(watch, all, json);
    } else if (watch && task == null) {
      throw new BadInput("--watch follows one task; name it, like: respot status my-run --watch");
    }
    Client client = connect();
    if (task == null) {
      return list(client);
    }
    TaskRecord record = client.require(task);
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
    TaskList tasks = (all ? client.tasks.all() : client.tasks.current()).where(selector::matches);
    if (json) {
      List<ObjectNode> statuses =
          client.tasks.views(tasks.records()).stream().map(StatusJson::of).toList();
      terminal().json(Json.MAPPER.createArrayNode().addAll(statuses));
    } else if (tasks.records().isEmpty()) {
      terminal()
          .note(
              selector.labels.isEmpty()
                  ? "No tasks. Start one with: respot submit FILE"
                  : "No task matches.");
    } else {
      new StatusText(terminal()).printList(tasks.records());
    }
    if (tasks.partial()) {
      terminal().note("Older finished tasks are left out; add --all to see them.");
    }
    return report(tasks);
  }
}
