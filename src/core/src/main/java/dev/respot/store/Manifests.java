package dev.respot.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.Hashes;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.retention.Deletions;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.Inventory;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.record.Attempt;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.record.Progress;
import dev.respot.record.ResumeCheck;
import dev.respot.record.TaskRecord;
import dev.respot.store.legacy.ManifestUpgrade;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.termination.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Manifests are too large for the record. Each is written under a name that its content gives,
 * before the save that names it, so the loser of a race publishes nothing.
 */
public record Manifests(ObjectStore store, Paths paths) {
  /** What a task that succeeded hands on. */
  public record Published(List<Artifact> outputs) {}

  /** Below an attempt's outputs. The parts of large files lie beside it. */
  private static final String FILES = "files/";

  /**
   * Writes what this decision calls for, and returns the record that points to it.
   *
   * @param outdated what is about to be deleted, and so must not be listed
   */
  public TaskRecord stage(
      TaskRecord before, TaskRecord after, @Nullable ScanResult scanResult, Deletions outdated) {
    List<Change> outbox = new ArrayList<>();
    for (Change change : after.outbox()) {
      if (change.kind() == Change.Kind.ATTEMPT_ENDED && !before.outbox().contains(change)) {
        AttemptSummary ended = requireNonNull(change.attempt());
        List<Artifact> outputs =
            hasOutputs(after) && hasSucceeded(ended) ? outputs(after.id(), ended.number()) : null;
        CheckpointSpec checkpoints = after.spec().checkpoints();
        boolean hasAll = outputs != null && areAllThere(outputs, after.spec());
        boolean dropsFolder = hasAll && checkpoints != null && checkpoints.isAutomatic();
        ScanResult left = dropsFolder ? ScanResult.NONE : asLeft(scanResult, ended, after);
        change =
            change
                .withManifest(stageEnd(after, ended, left, outdated, outputs))
                .withStrandedParts(stranded(after, ended, scanResult, hasAll));
        after = outputs == null ? after : withStored(after, outputs, dropsFolder);
      }
      outbox.add(change);
    }
    Attempt attempt = after.attempt();
    if (attempt != null
        && attempt.ordered()
        && before.attempt() == null
        && scanResult != null
        && (attempt.resume() != null || !scanResult.folder().isEmpty())) {
      byte[] bytes =
          Json.bytes(
              manifest(
                  after,
                  attempt.number(),
                  null,
                  scanResult.withPointerIn(store),
                  Inventory.NONE,
                  List.of(),
                  null));
      ObjectUri uri = paths.startManifest(after.id(), attempt.number(), Hashes.hex(bytes, 12));
      store.writeOnce(uri, bytes, Map.of());
      return after.withOutbox(outbox).withAttempt(attempt.withManifest(uri));
    }
    return after.withOutbox(outbox);
  }

  /** Copies an attempt's manifest to the names that users know. */
  public void publish(TaskId task, int attempt, ObjectUri source) {
    store
        .read(source)
        .ifPresent(
            content -> {
              store.writeOnce(paths.manifest(task, attempt), content.bytes(), Map.of());
              new MonotonicObject(store, paths.latestManifest(task), 1)
                  .advanceTo(attempt, content.bytes());
            });
  }

  /** Other tasks' machines fetch just the generations that this lists. */
  public void publishSuccess(TaskId task, @Nullable Integer outputsOf) {
    Published published = new Published(outputsOf == null ? List.of() : outputs(task, outputsOf));
    store.writeOnce(paths.published(task), Json.bytes(published), Map.of());
  }

  /** An ended attempt's, or the latest. The record must be loaded first, as the copy may lag. */
  public Optional<Manifest> find(TaskRecord record, @Nullable Integer attempt) {
    ObjectUri uri = uriOf(record, attempt);
    return store.read(uri).map(content -> ManifestUpgrade.open(content.bytes(), uri));
  }

  /** The same, as it was written. */
  public Optional<ObjectNode> findStored(TaskRecord record, @Nullable Integer attempt) {
    return new DocumentStore(store).get(uriOf(record, attempt), ObjectNode.class);
  }

  private ObjectUri uriOf(TaskRecord record, @Nullable Integer attempt) {
    ObjectUri published =
        attempt == null ? paths.latestManifest(record.id()) : paths.manifest(record.id(), attempt);
    return record.outbox().stream()
        .filter(change -> change.manifest() != null && change.taskId().equals(record.id()))
        .filter(change -> attempt == null || requireNonNull(change.attempt()).number() == attempt)
        .reduce((earlier, later) -> later)
        .map(Change::manifest)
        .orElse(published);
  }

  private ObjectUri stageEnd(
      TaskRecord record,
      AttemptSummary attempt,
      @Nullable ScanResult scanResult,
      Deletions outdated,
      @Nullable List<Artifact> outputs) {
    CheckpointSpec checkpoints = record.spec().checkpoints();
    Inventory all = scanResult == null ? Inventory.NONE : scanResult.files();
    Set<ObjectUri> going = outdated.all().map(ObjectInfo::uri).collect(Collectors.toSet());
    ObjectUri logs = paths.logs(record.id(), attempt.number());
    byte[] bytes =
        Json.bytes(
            manifest(
                record,
                attempt.number(),
                requireNonNull(attempt.end()).reason(),
                scanResult != null
                    ? scanResult.withPointerIn(store)
                    : unread(requireNonNull(checkpoints)),
                new Inventory(
                    all.files().stream().filter(file -> !going.contains(file.uri())).toList(),
                    all.isComplete()),
                artifacts(logs),
                outputs));
    ObjectUri uri = paths.endManifest(record.id(), attempt.number(), Hashes.hex(bytes, 12));
    store.writeOnce(uri, bytes, Map.of());
    return uri;
  }

  /** The scan passes over an attempt that started over, but its manifest lists what it left. */
  private @Nullable ScanResult asLeft(
      @Nullable ScanResult scanResult, AttemptSummary attempt, TaskRecord record) {
    Choice choice = record.progress().choice().notAbandoning(attempt.beganAt());
    CheckpointSpec checkpoints = record.spec().checkpoints();
    return scanResult == null || checkpoints == null || attempt.resumeCheck() != ResumeCheck.IGNORED
        ? scanResult
        : scanResult.withFiles(
            Inventory.of(store, checkpoints, choice, CheckpointScan.MAX_ARTIFACTS));
  }

  /** If an output is empty, the results may have gone elsewhere, and so nothing is dropped. */
  private static boolean areAllThere(List<Artifact> outputs, TaskSpec spec) {
    return requireNonNull(spec.program().outputs()).stream()
        .allMatch(
            named ->
                outputs.stream().anyMatch(file -> (file.path() + "/").startsWith(named + "/")));
  }

  private static TaskRecord withStored(TaskRecord record, List<Artifact> outputs, boolean alone) {
    Progress progress = record.progress();
    long bytes = outputs.stream().mapToLong(Artifact::size).sum();
    return record.withProgress(
        progress.withStoredBytes(bytes + (alone ? 0 : progress.storedBytes())));
  }

  /** Between attempts nothing uploads, and the save that follows proves that it was between. */
  private @Nullable List<ObjectUri> stranded(
      TaskRecord record,
      AttemptSummary attempt,
      @Nullable ScanResult scanResult,
      boolean hasAllOutputs) {
    CheckpointSpec checkpoints = record.spec().checkpoints();
    List<ObjectUri> prefixes = new ArrayList<>();
    if (hasAllOutputs && checkpoints != null) {
      // The outputs take the place of all that no localDir holds.
      prefixes.add(
          checkpoints.isAutomatic() ? checkpoints.uri() : Inventory.rest(checkpoints, record.id()));
    }
    if (scanResult != null) {
      prefixes.addAll(scanResult.uploadParts());
    }
    if (hasOutputs(record) && !hasSucceeded(attempt)) {
      prefixes.add(paths.outputs(record.id(), attempt.number()));
    }
    return prefixes.isEmpty() ? null : prefixes;
  }

  private static boolean hasOutputs(TaskRecord record) {
    return record.spec().program().outputs() != null;
  }

  private static boolean hasSucceeded(AttemptSummary attempt) {
    return requireNonNull(attempt.end()).reason() == Reason.SUCCEEDED;
  }

  private static ScanResult unread(CheckpointSpec checkpoints) {
    Rejection whole = new Rejection(checkpoints.uri().toString(), "respot could not read it");
    return ScanResult.NONE.withRejected(List.of(whole));
  }

  private static Manifest manifest(
      TaskRecord record,
      int attempt,
      @Nullable Reason reason,
      ScanResult scanResult,
      Inventory artifacts,
      List<Artifact> logs,
      @Nullable List<Artifact> outputs) {
    return new Manifest(
        record.id().name(),
        attempt,
        reason,
        scanResult.layout(),
        scanResult.resume(),
        scanResult.rejected(),
        scanResult.restore(),
        artifacts.files(),
        logs,
        scanResult.folder().isEmpty() ? null : scanResult.folder(),
        !artifacts.isComplete(),
        outputs);
  }

  private List<Artifact> outputs(TaskId task, int attempt) {
    return artifacts(paths.outputs(task, attempt).resolve(FILES));
  }

  private List<Artifact> artifacts(ObjectUri folder) {
    return store.listAll(folder).stream().map(object -> artifact(folder, object)).toList();
  }

  private static Artifact artifact(ObjectUri folder, ObjectInfo object) {
    return Artifact.of(object.uri().name().substring(folder.name().length()), object);
  }
}
