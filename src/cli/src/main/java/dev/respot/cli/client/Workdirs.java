package dev.respot.cli.client;

import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cli.transfer.TransferProgress;
import dev.respot.cli.transfer.Workdir;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectUri;
import dev.respot.gcp.client.BucketStore;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;

/** Finds the folder that a task's {@code workdir} names, and uploads it. */
final class Workdirs {
  private Workdirs() {}

  /** For tasks that write the same {@code workdir} in that file. */
  static Workdir scan(Path file, List<TaskSpec> tasks, Terminal terminal) throws IOException {
    String written =
        requireNonNull(tasks.get(0).workdir())
            .replaceFirst("^~(?=/|$)", Matcher.quoteReplacement(System.getProperty("user.home")));
    Path folder = file.toAbsolutePath().resolveSibling(written).normalize();
    if (!Files.isDirectory(folder)) {
      throw new BadInput(
          folder + " is not a folder; the path starts at the task file's own folder");
    }
    Path root = folder.toRealPath();
    Set<Path> leftOut = new HashSet<>();
    String localCloud = Client.localFolder(terminal.env());
    if (!localCloud.isEmpty() && Files.isDirectory(Path.of(localCloud))) {
      leftOut.add(Path.of(localCloud).toRealPath());
    }
    for (TaskSpec spec : tasks) {
      String localDir = spec.checkpoints() == null ? null : spec.checkpoints().localDir();
      // A framework would resume from the saves of a trial run on this computer.
      if (localDir != null
          && !localDir.equals(CheckpointSpec.WORKDIR)
          && Files.exists(root.resolve(localDir))
          && leftOut.add(root.resolve(localDir))) {
        terminal.note(
            "Leaving " + localDir + " out of the workdir, since it is checkpoints.localDir.");
      }
    }
    return Workdir.scan(root, leftOut);
  }

  /** Tasks with the same files share one upload. */
  static WorkdirArchive upload(Workdir workdir, Client client, Terminal terminal)
      throws IOException {
    Path archive = Files.createTempFile("respot-workdir", ".tar.gz");
    try {
      String sha256 = workdir.pack(archive);
      ObjectUri uri = client.settings.paths().code(sha256);
      BucketStore store = new BucketStore(client.connection);
      try (TransferProgress progress =
          new TransferProgress(terminal, "Uploading the workdir", Files.size(archive))) {
        if (store.stat(uri).isEmpty()) {
          store.upload(uri, archive, progress::reached);
        }
      } catch (CloudFault fault) {
        if (store.stat(uri).isEmpty()) { // Otherwise another submit has just sent the same files.
          throw fault;
        }
      }
      return new WorkdirArchive(uri, sha256, null);
    } finally {
      Files.delete(archive);
    }
  }

  /**
   * A deletion that was planned before this task existed may take an archive that it shares with a
   * deleted one. Any later deletion sees the task.
   */
  static void keep(Workdir workdir, WorkdirArchive accepted, Client client, Terminal terminal)
      throws IOException {
    client.awaitDeletions(terminal);
    if (client.files().stat(accepted.uri()).isEmpty()) {
      upload(workdir, client, terminal);
    }
  }
}
