package dev.respot.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.BadInput;
import dev.respot.cli.client.Submission;
import dev.respot.cloud.Json;
import dev.respot.task.TaskName;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "adopt",
    description =
        "Start a VM that you already have again whenever it is preempted. respot never deletes it; cancel lets it go.")
final class AdoptCommand extends Subcommand {
  @Parameters(
      paramLabel = "VM",
      description = "The VM's name. Its own startup script must start the work.")
  String vm;

  @Option(names = "--zone", paramLabel = "ZONE", required = true, description = "The VM's zone.")
  String zone = "";

  @Option(
      names = "--checkpoints",
      paramLabel = "URI",
      description = "Where it saves checkpoints, for the manifest.")
  @Nullable String checkpoints;

  @Option(
      names = "--allow-edits",
      description =
          "Let respot set resume metadata on it, and switch it to on-demand by the usual policy.")
  boolean allowEdits;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Any other task key, like project=other or policy.onStop=relaunch.")
  List<String> overrides = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    String name = TaskName.forMachine(vm.toLowerCase(Locale.ROOT));
    ObjectNode task = Json.MAPPER.createObjectNode().put("name", name).put("zones", zone);
    task.putObject("existingVm").put("name", vm).put("allowEdits", allowEdits);
    if (checkpoints != null) {
      task.putObject("checkpoints").put("uri", checkpoints);
    }
    TaskDocument document = TaskDocument.of("adopt", task.toString(), overrides);
    try {
      new Submission(document, TaskFile.parse(document), null, null)
          .send(connect(), terminal(), false);
    } catch (BadInput e) {
      // The file and its line are this command's own making.
      throw new BadInput(e.getMessage().replaceFirst("^adopt:\\d+: (existingVm: )?", ""), e);
    }
    terminal().say("Adopted " + vm + " as the task " + name + ".");
    return DONE;
  }
}
