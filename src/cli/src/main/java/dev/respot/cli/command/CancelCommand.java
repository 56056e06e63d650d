package dev.respot.cli.command;

import dev.respot.command.Command.Verb;
import picocli.CommandLine.Command;

@Command(
    name = "cancel",
    description = "End tasks for good and delete their machines. Checkpoints stay.")
final class CancelCommand extends StopCommand {
  @Override
  public Integer call() {
    return stop(Verb.CANCEL);
  }
}
