package dev.respot.cli.command;

import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cli.client.Amendment;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Submission;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command.Verb;
import dev.respot.decide.policy.Limits;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.CheckpointSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "resume", description = "Continue a paused or failed task, with its history.")
final class ResumeCommand extends Subcommand {
  @Parameters(
      paramLabel = "TASK",
      arity = "0..1",
      description = "The task's name; with -f it defaults to the file's.")
  @Nullable String task;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description =
          "Take new settings, and the workdir as it is now, from this task file or pipeline file.")
  @Nullable Path file;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description =
          "Change one key, like env.LR=0.03. The rest stay as they were, or as -f has them.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--from-step",
      paramLabel = "N",
      description = "Go on from this step, passing over newer checkpoints.")
  @Nullable Long fromStep;

  @Option(
      names = "--fresh",
      description = "Start from the beginning, whatever checkpoints.uri holds. Nothing is deleted.")
  boolean fresh;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "Every paused or failed task of this pipeline.")
  @Nullable String pipeline;

  @Override
  public Integer call() throws IOException {
    PipelineCommands.requireOneOf(
        task != null || file != null || fresh || fromStep != null || !overrides.isEmpty(),
        pipeline);
    if (pipeline != null) {
      return new PipelineCommands(connect(), terminal(), pipeline).send(Verb.RESUME, true);
    } else if (file == null && task == null) {
      throw new BadInput("name a task, or give -f FILE");
    } else if (fresh && fromStep != null) {
      throw new BadInput("--fresh starts from the beginning, and --from-step does not; give one");
    } else if (fromStep != null && fromStep < 0) {
      throw new BadInput("--from-step: " + fromStep + " is not a step; write 0 or more");
    }
    Amendment amendment = new Amendment(this::connect, terminal(), task, overrides);
    Submission changed =
        file != null
            ? amendment.toFile(file)
            : overrides.isEmpty() ? null : amendment.toStoredFile();
    String name = task != null ? task : requireNonNull(changed).spec().name();
    Client client = connect();
    TaskRecord record = client.require(name);
    CheckpointSpec checkpoints =
        (changed == null
                ? record.spec()
                : client.settings.withFolder(changed.spec(), record.id(), record.spec()))
            .checkpoints();
    if (fromStep != null && checkpoints != null && record.state().isAtRest()) {
      checkStep(client.files(), checkpoints, fromStep);
    }
    if (changed != null) {
      changed.checkExistence(client, terminal());
    }
    WorkdirArchive snapshot =
        changed == null
            ? null
            : file == null ? record.snapshot() : changed.upload(client, terminal());
    client.control(
        name,
        Verb.RESUME,
        request ->
            request
                .withDocument(changed == null ? null : changed.document())
                .withSnapshot(snapshot)
                .withFromStep(fromStep)
                .withFresh(fresh));
    if (changed != null) {
      changed.keepUploaded(client, terminal(), snapshot);
    }
    String granted =
        Limits.renew(record, changed == null ? record.spec() : changed.spec(), Instant.now())
            .inWords();
    terminal()
        .say(
            "Resumed "
                + name
                + (fresh ? " from the beginning" : "")
                + (changed == null
                    ? "."
                    : file == null
                        ? " with the new settings."
                        : " with the settings in " + file + ".")
                + granted
                + (record.awaitsSuccessor() ? " " + Phrases.TO_RUN_AGAIN : ""));
    return DONE;
  }

  /** The deployment would find this out only after it had paid for machines. */
  private static void checkStep(ObjectStore store, CheckpointSpec checkpoints, long step) {
    try {
      if (CheckpointScan.resumePoint(store, checkpoints, Choice.NEWEST.asking(step)) != null) {
        return;
      }
      ResumePoint newest = CheckpointScan.resumePoint(store, checkpoints, Choice.NEWEST);
      throw new BadInput(
          "--from-step: %s has no whole checkpoint at step %d; %s"
              .formatted(
                  checkpoints.uri(),
                  step,
                  step == 0
                      ? "to start from the beginning, use --fresh"
                      : newest == null
                          ? "it has no whole one at all"
                          : "name a step that was saved, such as the newest, "
                              + Phrases.checkpoint(newest)));
    } catch (CloudFault unreadable) {
      // The deployment may be able to read what this person cannot, and checks again.
    }
  }
}
