package dev.respot.reconcile;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.Inventory;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.Survey;
import dev.respot.cloud.Hashes;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.termination.Reason;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Publishes manifests. They are too large for the record, so each is written before the save that
 * relies on it.
 */
record Manifests(ObjectStore store, Paths paths) {
  private static final Inventory NO_FILES = new Inventory(List.of(), true);

  /** Publishes what this decision calls for, and returns the record that points to it. */
  TaskRecord publish(TaskRecord before, TaskRecord after, Observation seen) {
    for (Change change : after.outbox()) {
      if (change.kind() == Change.Kind.ATTEMPT_ENDED && !before.outbox().contains(change)) {
        publishEnd(before, requireNonNull(change.attempt()), seen.findings());
      }
    }
    Attempt attempt = after.attempt();
    Findings findings = seen.findings();
    if (attempt == null
        || before.attempt() != null
        || findings == null
        || (attempt.resume() == null && findings.folder().isEmpty())
        || !attempt.ordered()) {
      return after;
    }
    byte[] bytes =
        Json.bytes(manifest(after, attempt.number(), null, findings, NO_FILES, List.of()));
    ObjectUri uri = paths.startManifest(after.id(), attempt.number(), Hashes.hex(bytes, 12));
    store.writeOnce(uri, bytes, Map.of());
    return after.withAttempt(attempt.withManifest(uri));
  }

  private void publishEnd(TaskRecord record, AttemptSummary attempt, @Nullable Findings findings) {
    CheckpointSpec checkpoints = record.spec().checkpoints();
    ObjectUri logs = paths.logs(record.id(), attempt.number());
    Manifest manifest =
        manifest(
            record,
            attempt.number(),
            requireNonNull(attempt.end()).reason(),
            findings != null ? findings : unread(requireNonNull(checkpoints)),
            checkpoints == null || findings == null
                ? NO_FILES
                : Inventory.of(store, checkpoints, Survey.MAX_ARTIFACTS),
            store.listAll(logs).stream().map(object -> artifact(logs, object)).toList());
    store.writeOnce(paths.manifest(record.id(), attempt.number()), Json.bytes(manifest), Map.of());
    new Advancing(store, paths.latestManifest(record.id())).advanceTo(attempt.number(), manifest);
  }

  private static Findings unread(CheckpointSpec checkpoints) {
    Rejection whole = new Rejection(checkpoints.uri().toString(), "respot could not read it");
    return new Findings(null, null, List.of(whole), List.of(), null);
  }

  private static Manifest manifest(
      TaskRecord record,
      int attempt,
      @Nullable Reason reason,
      Findings findings,
      Inventory artifacts,
      List<Artifact> logs) {
    return new Manifest(
        record.id().name(),
        attempt,
        reason,
        findings.layout(),
        findings.resume(),
        findings.rejected(),
        findings.restore(),
        artifacts.files(),
        logs,
        findings.folder().isEmpty() ? null : findings.folder(),
        !artifacts.isComplete());
  }

  private static Artifact artifact(ObjectUri folder, ObjectInfo object) {
    String path = object.uri().name().substring(folder.name().length());
    return new Artifact(path, object.uri(), object.size(), object.generation(), object.crc32c());
  }
}
