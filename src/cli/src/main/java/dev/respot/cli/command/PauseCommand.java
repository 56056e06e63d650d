package dev.respot.cli.command;

import dev.respot.lifecycle.Command.Verb;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "pause", description = "Stop a task and give up its machines, until it is resumed.")
final class PauseCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", description = "The task's name.")
  String task;

  @Option(names = "--no-wait", description = "Return once the deployment has accepted the command.")
  boolean noWait;

  @Override
  public Integer call() {
    return new StopRequest(connect(), terminal()).stop(List.of(task), Verb.PAUSE, !noWait);
  }
}
