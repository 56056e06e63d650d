package dev.respot.cli.command;

import static java.util.Objects.requireNonNull;

import dev.respot.cli.client.Client;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.Durations;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.StatusJson;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "wait",
    description = "Wait for a task to end or pause. Exits 0 only if it succeeded.")
final class WaitCommand extends Subcommand {
  /** A next stage may need the quota that this task's machines hold. */
  private static final Duration CLEANUP_WAIT = Duration.ofMinutes(2);

  @Parameters(paramLabel = "TASK", arity = "0..1", description = "The task's name.")
  @Nullable String task;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "Give up after this long, like 2h.")
  @Nullable Duration timeout;

  @Option(names = "--json", description = "Print the task's status as JSON.")
  boolean json;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Wait until none of a pipeline's tasks can go on by itself.")
  @Nullable String pipeline;

  @Override
  public Integer call() {
    PipelineCommands.requireOneOf(task != null, pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).await(timeout, json);
    } else if (task == null) {
      throw new BadInput("name a task, or give --pipeline NAME");
    }
    return await(connect(), task);
  }

  private int await(Client client, String task) {
    Optional<TaskRecord> ended = client.awaitRecord(task, timeout, now -> now.state().isAtRest());
    if (ended.isEmpty()) {
      return fail(
          "task %s is still %s after %s",
          task, client.require(task).state(), Durations.format(requireNonNull(timeout)));
    }
    TaskRecord record =
        client
            .awaitRecord(
                task,
                CLEANUP_WAIT,
                later ->
                    later.releasing().stream().allMatch(each -> each.isKept(Instant.now()))
                        || !later.state().isAtRest())
            .filter(
                later ->
                    later.changes() == ended.get().changes() && later.id().equals(ended.get().id()))
            .orElse(ended.get());
    if (json) {
      terminal().json(StatusJson.of(client.tasks.view(record)));
    } else {
      terminal().say(record.id().name() + " " + record.state() + ". " + record.note());
    }
    return record.state() == TaskState.SUCCEEDED ? DONE : FAILED;
  }
}
