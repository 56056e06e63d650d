package dev.respot.cli.command;

import dev.respot.cloud.BadInput;
import dev.respot.lifecycle.Command.Verb;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "pause", description = "Stop a task and give up its machines, until it is resumed.")
final class PauseCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", arity = "0..1", description = "The task's name.")
  @Nullable String task;

  @Option(names = "--no-wait", description = "Return once the deployment has accepted the command.")
  boolean noWait;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Every unfinished task of this pipeline.")
  @Nullable String pipeline;

  @Override
  public Integer call() {
    PipelineCommands.requireOneOf(task != null, pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).send(Verb.PAUSE, !noWait);
    } else if (task == null) {
      throw new BadInput("name a task, or give --pipeline NAME");
    }
    return new StopRequest(connect(), terminal()).stop(List.of(task), Verb.PAUSE, !noWait);
  }
}
