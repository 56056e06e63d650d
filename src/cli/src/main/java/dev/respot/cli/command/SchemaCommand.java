package dev.respot.cli.command;

import dev.respot.task.file.TaskSchema;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(name = "schema", description = "Print the JSON Schema of task files, for an editor.")
final class SchemaCommand extends Subcommand {
  @Override
  public Integer call() throws IOException {
    terminal().json(TaskSchema.json());
    return DONE;
  }
}
