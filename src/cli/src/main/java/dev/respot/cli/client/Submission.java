package dev.respot.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.Survey;
import dev.respot.cli.Terminal;
import dev.respot.cli.transfer.LocalFiles;
import dev.respot.cli.transfer.TransferProgress;
import dev.respot.cli.transfer.Workdir;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectUri;
import dev.respot.decide.Commands;
import dev.respot.gcp.ApiError;
import dev.respot.gcp.BucketStore;
import dev.respot.gcp.Finding;
import dev.respot.gcp.GoogleBackend;
import dev.respot.lifecycle.Command.Verb;
import dev.respot.lifecycle.Snapshot;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.NoOffer;
import dev.respot.task.Program;
import dev.respot.task.TaskDocument;
import dev.respot.task.TaskFile;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A task file that has passed every check that needs no cloud. */
public record Submission(TaskDocument document, TaskSpec spec, @Nullable Workdir workdir) {

  /** For a command that has no use for the workdir. */
  public static TaskSpec spec(Path file, List<String> overrides, Terminal terminal)
      throws IOException {
    return parse(document(file, overrides), terminal);
  }

  private static TaskSpec parse(TaskDocument document, Terminal terminal) {
    return TaskFile.parse(
        document, Survey.layoutNames(), text -> terminal.note("Warning: " + text));
  }

  private static TaskDocument document(Path file, List<String> overrides) throws IOException {
    TaskDocument document =
        new TaskDocument(file.toString(), LocalFiles.text(file, TaskDocument.MAX_BYTES), overrides);
    Optional<String> job = TaskFile.batchJobFile(document);
    if (job.isPresent()) {
      try {
        document =
            document.withBatchJob(
                LocalFiles.text(file.resolveSibling(job.get()), TaskDocument.MAX_BYTES));
      } catch (BadInput e) {
        throw document.error("batch.job", e.getMessage());
      }
    }
    return document;
  }

  public static Submission read(Path file, List<String> overrides, Terminal terminal)
      throws IOException {
    TaskDocument document = document(file, overrides);
    TaskSpec spec = parse(document, terminal);
    if (spec.workdir() == null) {
      return new Submission(document, spec, null).warned(terminal);
    }
    String written =
        spec.workdir()
            .replaceFirst("^~(?=/|$)", Matcher.quoteReplacement(System.getProperty("user.home")));
    Path folder = file.toAbsolutePath().resolveSibling(written).normalize();
    if (!Files.isDirectory(folder)) {
      throw document.error(
          "workdir", folder + " is not a folder; the path starts at the task file's own folder");
    }
    Path root = folder.toRealPath();
    try {
      return new Submission(document, spec, Workdir.scan(root, leftOut(root, spec, terminal)))
          .warned(terminal);
    } catch (BadInput e) {
      throw document.error("workdir", e.getMessage());
    }
  }

  /** A mistyped key would otherwise show only in the machine's log. Patterns are not checked. */
  private Submission warned(Terminal terminal) {
    Program program = spec.program();
    List<String> places =
        Stream.of(
                program.inputs(), requireNonNullElse(program.mounts(), Map.<String, ObjectUri>of()))
            .flatMap(uris -> uris.keySet().stream())
            .toList();
    Stream.ofNullable(program.setupCache())
        .flatMap(cache -> cache.key().stream())
        .filter(key -> !key.matches(".*[*?\\[].*") && (workdir == null || !workdir.has(key)))
        .filter(
            key ->
                places.stream()
                    .noneMatch(at -> (key + "/").startsWith(at + "/") || at.startsWith(key + "/")))
        .map(
            key ->
                key
                    + " is not in the workdir, so setup will not be cached; correct its name, or see that .gitignore does not leave it out")
        .forEach(
            why -> terminal.note("Warning: " + document.error("setupCache.key", why).getMessage()));
    return this;
  }

  private static Set<Path> leftOut(Path root, TaskSpec spec, Terminal terminal) throws IOException {
    Set<Path> folders = new HashSet<>();
    String localCloud = terminal.env().getOrDefault("RESPOT_LOCAL", "");
    if (!localCloud.isEmpty() && Files.isDirectory(Path.of(localCloud))) {
      folders.add(Path.of(localCloud).toRealPath());
    }
    String localDir = spec.checkpoints() == null ? null : spec.checkpoints().localDir();
    if (localDir != null && Files.exists(root.resolve(localDir))) {
      // A framework would resume from the saves of a trial run on this computer.
      terminal.note(
          "Leaving " + localDir + " out of the workdir, since it is checkpoints.localDir.");
      folders.add(root.resolve(localDir));
    }
    return folders;
  }

  /** Returns once the deployment has accepted the task. */
  public void send(Client client, Terminal terminal, boolean fresh) throws IOException {
    String name = spec.name();
    // The function checks this too, but only after the upload.
    Optional<TaskRecord> live = client.tasks.find(name).filter(old -> !old.state().isFinished());
    if (live.isPresent()) {
      throw Commands.alreadyLive(live.get());
    }
    checkExistence(client, terminal);
    Snapshot snapshot = upload(client, terminal);
    List<String> notices = fresh ? List.of() : new UsedFolder(client).notices(spec, snapshot);
    TaskId id = TaskId.fresh(name, new SecureRandom());
    client.send(
        () ->
            Client.request(Verb.SUBMIT, id, client.tasks.find(name).orElse(null))
                .withDocument(document)
                .withSnapshot(snapshot)
                .withFresh(fresh));
    notices.forEach(terminal::note);
    if (fresh) {
      client.requireFreshStart(name);
    }
  }

  /** Refuses an image or a machine type that is gone, and warns of one that is going. */
  public void checkExistence(Client client, Terminal terminal) {
    if (!spec.isOpen()) {
      checkExistence(client, terminal, spec);
      return;
    }
    Preview preview = Preview.of(client, spec);
    NoOffer.refuse(document, preview.spec(), preview.catalog());
    preview.omissions().forEach(terminal::note);
    preview.likely().ifPresent(likely -> checkExistence(client, terminal, likely));
  }

  private void checkExistence(Client client, Terminal terminal, TaskSpec named) {
    String project = requireNonNullElse(spec.project(), client.settings.deployment().project());
    List<Finding> findings;
    try {
      findings =
          GoogleBackend.of(client.ports.backends(), spec.machine())
              .checkExistence(named.machine(), project, named.zones());
    } catch (ApiError e) {
      // The deployment may be allowed more than this person, and its launch says the rest.
      terminal.note(
          "Warning: the image and the machine type could not be looked up: " + e.getMessage());
      return;
    }
    for (Finding finding : findings) {
      String words = finding.subject() + " " + finding.detail();
      if (finding.level() == Finding.Level.FAIL) {
        throw document.error(spec.machine().backend(), words);
      } else if (finding.level() == Finding.Level.NOTE) {
        terminal.note("Warning: " + words);
      }
    }
  }

  /** Null when the task has no workdir. Tasks with the same files share one upload. */
  public @Nullable Snapshot upload(Client client, Terminal terminal) throws IOException {
    if (workdir == null) {
      return null;
    }
    Path archive = Files.createTempFile("respot-workdir", ".tar.gz");
    try {
      String sha256 = workdir.pack(archive);
      ObjectUri uri = client.paths.code(sha256);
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
      return new Snapshot(uri, sha256);
    } finally {
      Files.delete(archive);
    }
  }
}
