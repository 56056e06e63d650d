package dev.respot.cli.command;

import dev.respot.cli.client.Client;
import dev.respot.cli.client.DryRun;
import dev.respot.cli.client.Submission;
import dev.respot.lifecycle.Change;
import dev.respot.view.StatusJson;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "submit", description = "Check a task file and start the task.")
final class SubmitCommand extends Subcommand {
  @Parameters(paramLabel = "FILE", description = "The task file.")
  Path file;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Change one key, like env.SEED=7 or zones=[us-east4-a].")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--dry-run",
      description = "Print the offer that it would take and the request for it, and send nothing.")
  boolean dryRun;

  @Option(
      names = "--fresh",
      description = "Start from the beginning, whatever checkpoints.uri holds. Nothing is deleted.")
  boolean fresh;

  @Option(names = "--json", description = "Print the task's status as JSON.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    Submission submission = Submission.read(file, overrides, terminal());
    if (dryRun) {
      Client reader = connectIfNamed();
      if (reader.isConnected()) {
        submission.checkExistence(reader, terminal());
      }
      new DryRun(reader, terminal()).print(submission);
      return DONE;
    }
    Client client = connect();
    String name = submission.spec().name();
    submission.send(client, terminal(), fresh);
    if (json) {
      terminal().json(StatusJson.of(client.tasks.view(client.require(name))));
    } else {
      terminal().say("Submitted " + name + ".");
      client.tasks.view(client.require(name)).history().changes().stream()
          .filter(change -> change.kind() == Change.Kind.DEADLINE_AT_RISK)
          .forEach(change -> terminal().note(change.message()));
      terminal().note("Follow it with: respot status " + name + " --watch");
    }
    return DONE;
  }
}
