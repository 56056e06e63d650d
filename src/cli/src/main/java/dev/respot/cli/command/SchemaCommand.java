package dev.respot.cli.command;

import dev.respot.cloud.Bundled;
import picocli.CommandLine.Command;

@Command(name = "schema", description = "Print the JSON Schema of task files, for an editor.")
final class SchemaCommand extends Subcommand {
  @Override
  public Integer call() {
    terminal().out().print(Bundled.text("cli/task.schema.json"));
    return DONE;
  }
}
