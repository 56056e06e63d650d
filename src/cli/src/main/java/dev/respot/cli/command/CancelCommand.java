package dev.respot.cli.command;

import static java.util.Comparator.comparing;

import dev.respot.cli.client.Client;
import dev.respot.cloud.BadInput;
import dev.respot.lifecycle.Command.Verb;
import dev.respot.view.TaskList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cancel",
    description = "End tasks for good and delete their machines. Checkpoints stay.")
final class CancelCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", arity = "0..*", description = "The tasks' names.")
  List<String> tasks = new ArrayList<>();

  @Option(names = "--all", description = "Every unfinished task.")
  boolean all;

  @Mixin Selector selector;

  @Option(names = "--no-wait", description = "Return once the deployment has accepted the command.")
  boolean noWait;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Every unfinished task of this pipeline.")
  @Nullable String pipeline;

  @Override
  public Integer call() {
    PipelineCommands.requireOneOf(!tasks.isEmpty() || all || !selector.labels.isEmpty(), pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).send(Verb.CANCEL, !noWait);
    } else if (tasks.isEmpty() == (!all && selector.labels.isEmpty())) {
      throw new BadInput(
          "name the tasks, or else choose them with --all, --label KEY=VALUE or --pipeline NAME");
    }
    Client client = connect();
    StopRequest stopping = new StopRequest(client, terminal());
    if (!tasks.isEmpty()) {
      return stopping.stop(tasks, Verb.CANCEL, !noWait);
    }
    TaskList list =
        client
            .tasks
            .current()
            .where(record -> !record.state().isFinished() && selector.matches(record));
    if (list.records().isEmpty()) {
      terminal().note("No unfinished task matches.");
    }
    // Those that wait go first, or they would take the slots that the others leave.
    List<String> names =
        list.records().stream()
            .sorted(comparing(record -> !record.isGated()))
            .map(record -> record.id().name())
            .toList();
    return Math.max(stopping.stop(names, Verb.CANCEL, !noWait), report(list));
  }
}
