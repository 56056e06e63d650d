package dev.respot.cli.client;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.respot.admission.Preview;
import dev.respot.base.BadInput;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cli.transfer.LocalFiles;
import dev.respot.cli.transfer.Workdir;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command.Verb;
import dev.respot.command.PipelineDocument;
import dev.respot.pipeline.PipelineMembers;
import dev.respot.pipeline.PipelineRecord;
import dev.respot.pipeline.PipelineStore;
import dev.respot.pipeline.Reruns;
import dev.respot.pipeline.file.Pipeline;
import dev.respot.pipeline.file.Pipeline.Entry;
import dev.respot.pipeline.file.PipelineFile;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline file that has passed every check that needs no cloud.
 *
 * @param workdirs by their names in the file
 * @param contents the digest of each of those
 */
public record PipelineSubmission(
    PipelineDocument document,
    Pipeline pipeline,
    Map<String, Workdir> workdirs,
    Map<String, String> contents) {

  /** Empty if the text is that of one task. */
  public static Optional<PipelineSubmission> read(
      Path file, String text, List<String> overrides, Terminal terminal) throws IOException {
    Map<String, String> jobs = new TreeMap<>();
    PipelineDocument document = new PipelineDocument(file.toString(), text, overrides, jobs);
    if (!document.isPipeline()) {
      return Optional.empty();
    }
    Pipeline pipeline =
        PipelineFile.parse(
            document,
            job ->
                jobs.computeIfAbsent(
                    job, any -> LocalFiles.text(file.resolveSibling(job), TaskDocument.MAX_BYTES)),
            warning -> terminal.note("Warning: " + warning));
    Set<String> names = pipeline.entries().stream().map(Entry::name).collect(toSet());
    Map<String, Workdir> workdirs = new TreeMap<>();
    Map<String, String> contents = new TreeMap<>();
    for (List<Entry> same :
        pipeline.entries().stream()
            .filter(entry -> entry.spec().workdir() != null)
            .collect(groupingBy(entry -> entry.spec().workdir()))
            .values()) {
      String written = requireNonNull(same.get(0).spec().workdir());
      try {
        Workdir workdir = Workdirs.scan(file, same.stream().map(Entry::spec).toList(), terminal);
        workdirs.put(written, workdir);
        contents.put(written, workdir.digestWithout(file, names));
      } catch (BadInput e) {
        throw same.get(0).error("workdir", e.getMessage());
      }
    }
    PipelineSubmission submission = new PipelineSubmission(document, pipeline, workdirs, contents);
    submission.warnOfMissingFiles(file, terminal);
    return Optional.of(submission);
  }

  /** The tasks of a matrix share their mistakes, so each is told once. */
  private void warnOfMissingFiles(Path file, Terminal terminal) {
    Set<MissingFiles.Warning> told = new HashSet<>();
    for (Entry entry : pipeline.entries()) {
      new MissingFiles(file, entry.spec().program(), workdirOf(entry))
          .warnings()
          .filter(told::add)
          .map(warning -> entry.error(warning.key(), warning.why()))
          .forEach(warning -> terminal.note("Warning: " + warning.getMessage()));
    }
  }

  /** One of its tasks, as if it had a file of its own. */
  public Submission task(String name) {
    Entry entry =
        pipeline.entries().stream()
            .filter(each -> each.name().equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new BadInput(
                        "%s: the pipeline has no task called %s; name one of its tasks"
                            .formatted(document.file(), name)));
    String written = entry.spec().workdir();
    return new Submission(
        entry.documentIn(document),
        entry.spec(),
        workdirOf(entry),
        written == null ? null : contents.get(written));
  }

  private @Nullable Workdir workdirOf(Entry entry) {
    String written = entry.spec().workdir();
    return written == null ? null : workdirs.get(written);
  }

  /** What a submit would do now. With no cloud, every task is new. */
  public PipelineMembers preview(
      Client client, Terminal terminal, List<String> from, boolean fresh) {
    Function<TaskSpec, String> code =
        spec -> spec.workdir() == null ? "" : requireNonNull(contents.get(spec.workdir()));
    if (!client.isConnected()) {
      List<Reruns.Step> steps =
          new Reruns(pipeline, Map.of(), spec -> "", code, from, fresh)
              .steps(name -> new TaskId(name, Preview.UID));
      return new PipelineStore.Plan(steps, List.of()).pipelineMembers();
    }
    checkMachines(client, terminal);
    return client.tasks.preview(pipeline, code, from, fresh);
  }

  /**
   * Returns once the deployment has accepted the pipeline, which it then sees through by itself.
   */
  public PipelineRecord send(Client client, Terminal terminal, List<String> from, boolean fresh)
      throws IOException {
    checkMachines(client, terminal);
    checkBucket(client, terminal);
    Map<String, WorkdirArchive> snapshots = new TreeMap<>();
    for (Map.Entry<String, Workdir> each : workdirs.entrySet()) {
      snapshots.put(
          each.getKey(),
          Workdirs.upload(each.getValue(), client, terminal)
              .withContents(contents.get(each.getKey())));
    }
    return new PipelineControl(client)
        .send(
            pipeline.name(),
            Verb.SUBMIT,
            request ->
                request
                    .withDocument(document)
                    .withSnapshots(snapshots)
                    .withFrom(from)
                    .withFresh(fresh));
  }

  /** Its tasks are made only after the answer, so their records cannot tell. */
  private void checkBucket(Client client, Terminal terminal) {
    if (pipeline.entries().stream()
        .noneMatch(it -> CheckpointSpec.DEFAULT.equals(it.spec().checkpoints()))) {
      return;
    }
    try {
      ObjectUri bucket = client.settings.deployment().checkpointBucket();
      client.files().list(new ObjectStore.Query(bucket, true, "", 1));
    } catch (CloudFault fault) {
      if (fault.kind() == CloudFault.Kind.DENIED) {
        terminal.note(
            "Warning: this deployment seems to have no bucket of its own, so nothing will be kept of a task without checkpoints.uri, but its outputs.");
      }
    }
  }

  private void checkMachines(Client client, Terminal terminal) {
    Set<List<?>> checked = new HashSet<>();
    for (Entry entry : pipeline.entries()) {
      TaskSpec spec = entry.spec();
      if (checked.add(
          Arrays.asList(spec.machine(), spec.zones(), spec.regions(), spec.project()))) {
        new MachineCheck(client, terminal, entry::error).run(spec);
      }
    }
  }
}
