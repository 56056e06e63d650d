package dev.respot.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.cli.client.Client;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.StatusJson;
import dev.respot.view.TaskList;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "wait",
    description = "Wait for tasks to end or pause. Exits 0 only if they all succeeded.")
final class WaitCommand extends Subcommand {
  /** A next stage may need the quota that this task's machines hold. */
  private static final Duration CLEANUP_WAIT = Duration.ofMinutes(2);

  @Parameters(paramLabel = "TASK", arity = "0..*", description = "The tasks' names.")
  List<String> tasks = new ArrayList<>();

  @Mixin Selector selector;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "Give up after this long, like 2h.")
  @Nullable Duration timeout;

  @Option(
      names = "--json",
      description = "Print the status as JSON: an object for one name, or else an array.")
  boolean json;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Wait until none of a pipeline's tasks can go on by itself.")
  @Nullable String pipeline;

  @Override
  public Integer call() {
    PipelineCommands.requireOneOf(!tasks.isEmpty() || selector.isGiven(), pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).await(timeout, json);
    } else if (tasks.isEmpty() && !selector.isGiven()) {
      throw new BadInput("name the tasks, or give --label KEY=VALUE or --pipeline NAME");
    }
    Client client = connect();
    Instant start = Instant.now();
    TaskList chosen = selector.require(client, tasks);
    List<TaskRecord> ended = new ArrayList<>();
    for (TaskRecord first : chosen.records()) {
      String task = first.id().name();
      Duration left =
          timeout == null ? null : timeout.minus(Duration.between(start, Instant.now()));
      TaskRecord record =
          client
              .awaitRecord(task, left, now -> now.state().isAtRest() && !now.isToRunAgain())
              .orElse(null);
      if (record == null) {
        return fail(
            "task %s is still %s after %s",
            task, client.require(task).state(), Durations.format(requireNonNull(timeout)));
      }
      ended.add(awaitCleanup(client, record));
      if (!json) {
        terminal().sayNow(task + " " + record.state() + ". " + record.note());
      }
    }
    if (json) {
      ArrayNode statuses = StatusJson.of(client.tasks.views(ended));
      terminal().json(tasks.size() == 1 ? statuses.get(0) : statuses);
    }
    return ended.stream().allMatch(it -> it.state() == TaskState.SUCCEEDED)
        ? report(chosen)
        : FAILED;
  }

  private static TaskRecord awaitCleanup(Client client, TaskRecord ended) {
    return client
        .awaitRecord(ended.id().name(), CLEANUP_WAIT, Client::hasStopped)
        .filter(later -> later.changes() == ended.changes() && later.id().equals(ended.id()))
        .orElse(ended);
  }
}
