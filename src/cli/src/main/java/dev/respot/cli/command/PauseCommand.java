package dev.respot.cli.command;

import dev.respot.command.Command.Verb;
import picocli.CommandLine.Command;

@Command(
    name = "pause",
    description = "Stop tasks and give up their machines, until they are resumed.")
final class PauseCommand extends StopCommand {
  @Override
  public Integer call() {
    return stop(Verb.PAUSE);
  }
}
