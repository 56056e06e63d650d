package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.DeletionText;
import dev.respot.cli.client.PipelineControl;
import dev.respot.deletion.DeletionPlan;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskName;
import dev.respot.view.Formats;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "delete",
    description =
        "Delete finished tasks, with their logs, outputs, code and the folders that respot chose.",
    sortOptions = false)
final class DeleteCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", arity = "0..*", description = "The tasks' names.")
  List<String> tasks = new ArrayList<>();

  @Option(names = "--all", description = "Every finished task.")
  boolean all;

  @Mixin Selector selector;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Only this pipeline's tasks.")
  @Nullable String pipeline;

  @Option(
      names = "--older-than",
      paramLabel = "WHEN",
      description =
          "Only tasks that finished more than this long ago, like 30d, or before this date.")
  @Nullable String olderThan;

  @Option(
      names = "--checkpoints",
      description =
          "Also delete everything in the folders that their files name as checkpoints.uri.")
  boolean checkpoints;

  @Option(names = "--dry-run", description = "Only list what would go.")
  boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Override
  public Integer call() throws IOException {
    if (tasks.isEmpty() && !all && !selector.isGiven() && pipeline == null && olderThan == null) {
      throw new BadInput(
          "name the tasks, or choose them with --label, --pipeline, --older-than, --mine or --all");
    }
    Instant before = olderThan == null ? null : When.parse("--older-than", olderThan);
    Client client = connect();
    if (pipeline != null) {
      new PipelineControl(client).require(pipeline);
    }
    client.awaitDeletions(terminal());
    List<TaskRecord> chosen = choose(client, before);
    if (chosen.isEmpty()) {
      terminal().note("No finished task matches, so there is nothing to delete.");
      return DONE;
    }
    DeletionPlan plan =
        client.previewDeletion(chosen.stream().map(TaskRecord::id).toList(), checkpoints);
    DeletionText text = new DeletionText(client, terminal());
    text.print(plan);
    String what = Formats.count(plan.items().size(), "task");
    if (dryRun) {
      terminal().note("Nothing was deleted.");
      return DONE;
    } else if (plan.items().isEmpty()) {
      return refusal(plan);
    } else if (!yes && !terminal().confirm("Delete " + what + " for good?")) {
      throw new BadInput("nothing was deleted; to delete without being asked, give --yes");
    }
    DeletionPlan done =
        client.sender.delete(
            plan.items().stream().map(DeletionPlan.Item::task).toList(), checkpoints);
    text.printSpared(done);
    terminal().say("Deleted " + Formats.count(done.items().size(), "task") + ".");
    return Math.max(refusal(plan), refusal(done));
  }

  /** A script that names a task must learn that it is still there. */
  private int refusal(DeletionPlan plan) {
    return tasks.isEmpty() || plan.spared().isEmpty() ? DONE : BAD_INPUT;
  }

  /** A name with no task is no error, so that a deletion can be repeated. */
  private List<TaskRecord> choose(Client client, @Nullable Instant before) {
    List<TaskRecord> records = new ArrayList<>();
    if (tasks.isEmpty()) {
      records.addAll(client.tasks.all().where(task -> task.state().isFinished()).records());
    }
    for (String name : tasks.stream().map(TaskName::parse).distinct().toList()) {
      client
          .tasks
          .find(name)
          .ifPresentOrElse(
              records::add,
              () ->
                  terminal()
                      .note(
                          "There is no task called "
                              + name
                              + (client.tasks.findPipeline(name).isPresent()
                                  ? "; for the pipeline, give --pipeline."
                                  : ".")));
    }
    records.removeIf(
        task ->
            !selector.matches(task)
                || (pipeline != null
                    && !pipeline.equalsIgnoreCase(task.pipelineName().orElse(null))));
    return client
        .fanout()
        .map(
            records,
            task ->
                Optional.of(task)
                    .filter(
                        any -> before == null || client.tasks.lastChangeAt(task).isBefore(before)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }
}
