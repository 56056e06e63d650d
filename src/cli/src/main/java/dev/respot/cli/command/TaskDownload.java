package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.Sizes;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.scan.Inventory;
import dev.respot.cli.client.Client;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cli.transfer.Download;
import dev.respot.cli.transfer.DownloadPlan;
import dev.respot.cli.transfer.FileFilter;
import dev.respot.cli.transfer.TransferProgress;
import dev.respot.cloud.ObjectUri;
import dev.respot.gcp.client.BucketStore;
import dev.respot.record.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.view.Formats;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Fetches what one task has left. */
record TaskDownload(Client client, Terminal terminal, FileFilter filter, boolean checkpointOnly) {
  private static final String REST = "respot-workdir/";

  /** Returns the exit status. */
  int run(TaskRecord task, ManifestChoice choice, Path folder) {
    Manifest manifest = choice.read(client, task);
    Path root = folder.toAbsolutePath().normalize();
    BucketStore store = new BucketStore(client.connection);
    DownloadPlan plan = new DownloadPlan(root, filter);
    (checkpointOnly ? manifest.restore() : everything(task, manifest))
        .forEach(artifact -> plan.add(artifact, ""));
    if (!checkpointOnly) {
      requireNonNullElse(manifest.outputs(), List.<Artifact>of())
          .forEach(output -> plan.add(output, "", "respot-outputs/"));
      if (choice.attempt == null || choice.attempt == task.attempts()) {
        // The folder's own files are at the top, so the others need a place apart from them.
        boolean isTopFree =
            manifest.artifacts().isEmpty()
                || Optional.ofNullable(task.spec().checkpoints())
                    .map(CheckpointSpec::localDir)
                    .equals(Optional.of(CheckpointSpec.WORKDIR));
        rest(task).forEach(file -> plan.add(file, isTopFree ? "" : REST, REST));
      }
      manifest.logs().forEach(log -> plan.add(log, Download.LOGS));
      if (choice.attempt == null) {
        earlierLogs(task, manifest.attempt()).forEach(log -> plan.add(log, Download.LOGS));
      }
    }
    List<Download> downloads =
        plan.files().entrySet().stream()
            .map(it -> new Download(store, client.fanout(), it.getValue(), it.getKey()))
            .toList();
    List<String> problems = new ArrayList<>(plan.problems());
    if (downloads.isEmpty() && filter.isGiven()) {
      terminal.note(
          "No file of %s matches; see its files with: respot manifest %s"
              .formatted(manifest.task(), manifest.task()));
    }
    long total = downloads.stream().mapToLong(download -> download.artifact().size()).sum();
    AtomicLong done = new AtomicLong();
    List<String> failures;
    try (TransferProgress progress = new TransferProgress(terminal, "Downloading", total)) {
      failures =
          client
              .fanout()
              .map(downloads, each -> each.run(bytes -> progress.reached(done.addAndGet(bytes))))
              .stream()
              .flatMap(Optional::stream)
              .toList();
    }
    problems.addAll(failures);
    problems.forEach(terminal::error);
    terminal.sayNow(
        "Fetched %s (%s) into %s."
            .formatted(
                Formats.count(downloads.size() - (long) failures.size(), "file"),
                Sizes.format(done.get()),
                root));
    return problems.isEmpty() ? Subcommand.DONE : Subcommand.FAILED;
  }

  /** What the command wrote outside its folder and its outputs. */
  private List<Artifact> rest(TaskRecord task) {
    CheckpointSpec checkpoints = task.spec().checkpoints();
    if (checkpoints == null) {
      return List.of();
    }
    ObjectUri folder = Inventory.rest(checkpoints, task.id());
    return client.files().listAll(folder).stream()
        .map(file -> Artifact.of(file.uri().name().substring(folder.name().length()), file))
        .toList();
  }

  /** Each attempt's go into a folder such as {@code attempt-1}. */
  private List<Artifact> earlierLogs(TaskRecord task, int before) {
    List<Artifact> logs = new ArrayList<>();
    List<Integer> attempts = IntStream.range(1, before).boxed().toList();
    client
        .fanout()
        .map(
            attempts,
            attempt -> {
              ObjectUri folder = client.settings.paths().logs(task.id(), attempt);
              return client.files().listAll(folder).stream()
                  .map(
                      log ->
                          Artifact.of(
                              "attempt-"
                                  + attempt
                                  + "/"
                                  + log.uri().name().substring(folder.name().length()),
                              log))
                  .toList();
            })
        .forEach(logs::addAll);
    return logs;
  }

  /** A manifest lists only so many files. The rest are found in the bucket. */
  private List<Artifact> everything(TaskRecord task, Manifest manifest) {
    CheckpointSpec checkpoints = task.spec().checkpoints();
    if (checkpoints == null || !manifest.truncated()) {
      return manifest.artifacts();
    } else if (task.attempts() != manifest.attempt()) {
      terminal.note(
          "The manifest cannot list so many files, so they are fetched as they are now, and not as attempt "
              + manifest.attempt()
              + " left them.");
    }
    return Inventory.of(client.files(), checkpoints, task.progress().choice(), Integer.MAX_VALUE)
        .files();
  }
}
