package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Inventory;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.Survey;
import dev.respot.cli.client.Client;
import dev.respot.cli.transfer.Download;
import dev.respot.cli.transfer.TransferProgress;
import dev.respot.gcp.BucketStore;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.view.Formats;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "download",
    description =
        "Fetch the outputs and artifacts in a task's manifest. Files that are already there are skipped.")
final class DownloadCommand extends Subcommand {
  @Mixin ManifestChoice choice;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "DIR",
      description = "Where to put them; the default is a folder named after the task.")
  @Nullable Path folder;

  @Option(
      names = "--checkpoint",
      description = "Only the checkpoint to resume from, and the files that go with it.")
  boolean checkpointOnly;

  @Override
  public Integer call() {
    Client client = connect();
    Manifest manifest = choice.read(client);
    Path root = requireNonNullElse(folder, Path.of(manifest.task())).toAbsolutePath().normalize();
    BucketStore store = new BucketStore(client.connection);
    List<Download> downloads = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    BiConsumer<Path, Artifact> plan =
        (below, artifact) -> {
          // Object names are the trainer's text, and may try to climb out of the folder.
          Path target = below.resolve(artifact.path().replace('\0', '?')).normalize();
          if (target.startsWith(below) && !target.equals(below)) {
            downloads.add(new Download(store, client.ports.fanout(), artifact, target));
          } else {
            problems.add(
                artifact.uri() + " has a name that leads outside the folder, and was left");
          }
        };
    (checkpointOnly ? manifest.restore() : everything(client, manifest))
        .forEach(artifact -> plan.accept(root, artifact));
    if (!checkpointOnly) {
      Set<Path> taken = downloads.stream().map(Download::target).collect(toSet());
      for (Artifact output : requireNonNullElse(manifest.outputs(), List.<Artifact>of())) {
        plan.accept(
            taken.contains(root.resolve(output.path())) ? root.resolve("respot-outputs") : root,
            output);
      }
      manifest.logs().forEach(log -> plan.accept(root.resolve("respot-logs"), log));
    }
    long total = downloads.stream().mapToLong(download -> download.artifact().size()).sum();
    AtomicLong done = new AtomicLong();
    List<String> failures;
    try (TransferProgress progress = new TransferProgress(terminal(), "Downloading", total)) {
      failures =
          client
              .ports
              .fanout()
              .map(downloads, each -> each.run(bytes -> progress.reached(done.addAndGet(bytes))))
              .stream()
              .flatMap(Optional::stream)
              .toList();
    }
    problems.addAll(failures);
    problems.forEach(terminal()::error);
    terminal()
        .say(
            "Fetched "
                + Formats.count(downloads.size() - (long) failures.size(), "file")
                + " ("
                + Formats.bytes(done.get())
                + ") into "
                + root
                + ".");
    return problems.isEmpty() ? DONE : FAILED;
  }

  /** A manifest lists only so many files. The rest are found in the bucket. */
  private List<Artifact> everything(Client client, Manifest manifest) {
    TaskRecord record = client.require(manifest.task());
    CheckpointSpec checkpoints = record.spec().checkpoints();
    // Release 0.1 did not say when it cut the list short.
    boolean mayHaveMore =
        manifest.truncated() || manifest.artifacts().size() >= Survey.MAX_ARTIFACTS;
    if (checkpoints == null || !mayHaveMore) {
      return manifest.artifacts();
    } else if (record.attempts() != manifest.attempt()) {
      terminal()
          .note(
              "The manifest cannot list so many files, so they are fetched as they are now, and not as attempt "
                  + manifest.attempt()
                  + " left them.");
    }
    return Inventory.of(client.ports.store(), checkpoints, Integer.MAX_VALUE).files();
  }
}
