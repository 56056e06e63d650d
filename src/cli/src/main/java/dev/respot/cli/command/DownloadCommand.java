package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.transfer.FileFilter;
import dev.respot.cloud.CloudFault;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskName;
import dev.respot.view.TaskList;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "download",
    customSynopsis = {
      "respot download [OPTIONS] TASK [DIR]",
      "       respot download [OPTIONS] --to DIR TASK...",
      "       respot download [OPTIONS] --label KEY=VALUE [DIR]"
    },
    description =
        "Fetch the outputs and artifacts in tasks' manifests. Files that are already there are skipped.")
final class DownloadCommand extends Subcommand {
  @Parameters(
      paramLabel = "TASK",
      arity = "0..*",
      description =
          "The tasks' names, and then where to put the files. The default is a folder named after each task.")
  List<String> words = new ArrayList<>();

  @Option(names = "--to", paramLabel = "DIR", description = "Put each task's files in DIR/TASK.")
  @Nullable Path parent;

  @Mixin Selector selector;
  @Mixin ManifestChoice choice;

  @Option(
      names = "--checkpoint",
      description = "Only the checkpoint to resume from, and the files that go with it.")
  boolean checkpointOnly;

  @Option(
      names = "--include",
      paramLabel = "PATTERN",
      description = "Only files that match one of these, like '*.json', as in .gitignore.")
  List<String> include = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      description = "No files that match one of these.")
  List<String> exclude = new ArrayList<>();

  @Override
  public Integer call() {
    if (words.isEmpty() && !selector.isGiven()) {
      throw new BadInput("name a task, or choose tasks with --label KEY=VALUE");
    }
    FileFilter filter = new FileFilter(include, exclude);
    Client client = connect();
    TaskDownload download = new TaskDownload(client, terminal(), filter, checkpointOnly);
    String last = words.isEmpty() ? "" : words.get(words.size() - 1);
    boolean endsWithTask =
        TaskName.isValid(last) && words.size() > 1 && client.tasks.find(last).isPresent();
    if (parent == null && !selector.isGiven() && words.size() <= 2) {
      if (endsWithTask && !last.equals(words.get(0))) {
        terminal().note(last + " is taken for a folder. To fetch both tasks, add: --to DIR");
      }
      TaskRecord task = client.require(words.get(0));
      return download.run(task, choice, Path.of(words.size() == 2 ? last : task.id().name()));
    }
    boolean endsWithFolder = parent == null && !words.isEmpty() && !endsWithTask;
    Path below = endsWithFolder ? Path.of(last) : requireNonNullElse(parent, Path.of(""));
    TaskList tasks =
        selector.require(client, words.subList(0, words.size() - (endsWithFolder ? 1 : 0)));
    int status = report(tasks);
    for (TaskRecord task : tasks.records()) {
      try {
        status = Math.max(status, download.run(task, choice, below.resolve(task.id().name())));
      } catch (CloudFault fault) {
        status = fail("%s", fault.getMessage());
      }
    }
    return status;
  }
}
