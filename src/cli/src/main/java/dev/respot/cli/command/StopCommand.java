package dev.respot.cli.command;

import static java.util.Comparator.comparing;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.command.Command.Verb;
import dev.respot.view.TaskList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How {@code pause} and {@code cancel} choose their tasks. */
abstract class StopCommand extends Subcommand {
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

  final int stop(Verb verb) {
    PipelineCommands.requireOneOf(!tasks.isEmpty() || all || selector.isGiven(), pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).send(verb, !noWait);
    } else if (tasks.isEmpty() == (!all && !selector.isGiven())) {
      throw new BadInput(
          "name the tasks, or else choose them with --all, --label KEY=VALUE or --pipeline NAME");
    }
    Client client = connect();
    StopRequest stopping = new StopRequest(client, terminal(), !tasks.isEmpty());
    if (!tasks.isEmpty()) {
      return stopping.stop(tasks, verb, !noWait);
    }
    TaskList list =
        client.tasks.current().where(task -> !task.state().isFinished() && selector.matches(task));
    if (list.records().isEmpty()) {
      terminal().note("No unfinished task matches.");
    }
    // Those that wait go first, or they would take the slots that the others leave.
    List<String> names =
        list.records().stream()
            .sorted(comparing(record -> !record.isGated()))
            .map(record -> record.id().name())
            .toList();
    return Math.max(stopping.stop(names, verb, !noWait), report(list));
  }
}
