package dev.respot.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.Inventory;
import dev.respot.cloud.CloudFault;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Program;
import dev.respot.task.TaskSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells someone who submits a task that its folder already holds a run. */
record UsedFolder(Client client) {

  /** Call it before the submit, which replaces the record of a task with the same name. */
  List<String> notices(TaskSpec spec, @Nullable WorkdirArchive snapshot) {
    CheckpointSpec checkpoints = spec.checkpoints();
    if (checkpoints == null || !spec.namesFolder()) {
      return List.of();
    }
    try {
      ResumePoint point =
          CheckpointScan.resumePoint(
              client.files(), checkpoints.withStartFrom(null), Choice.NEWEST);
      Optional<TaskRecord> last = client.tasks.lastUserOf(checkpoints.uri());
      List<String> notices = new ArrayList<>();
      String anew = " To start anew, cancel it and submit with --fresh, which deletes nothing.";
      if (point != null) {
        notices.add(
            "%s holds an earlier run, so %s will go on from %s.%s"
                .formatted(checkpoints.uri(), spec.name(), Phrases.checkpoint(point), anew));
      } else if (checkpoints.localDir() != null
          && last.isPresent()
          && !Inventory.of(client.files(), checkpoints, Choice.NEWEST, 100).files().isEmpty()) {
        notices.add(
            "%s holds files of an earlier run, with no checkpoint; they will be in %s when the command starts.%s"
                .formatted(checkpoints.uri(), checkpoints.localDir(), anew));
      }
      List<String> changed =
          notices.isEmpty()
              ? List.of()
              : last.map(run -> differences(run, spec, snapshot)).orElse(List.of());
      if (!changed.isEmpty()) {
        notices.add(
            "Warning: that run, of task %s, had a different %s."
                .formatted(last.orElseThrow().id().name(), String.join(", ", changed)));
      }
      return notices;
    } catch (CloudFault | BadInput unreadable) {
      return List.of(
          "Warning: %s could not be read from here, so it may hold an earlier run, which %s would go on from."
              .formatted(checkpoints.uri(), spec.name()));
    }
  }

  /** The keys that decide what is computed. Values are left out, since some are private. */
  private static List<String> differences(
      TaskRecord last, TaskSpec spec, @Nullable WorkdirArchive snapshot) {
    Program before = last.spec().program();
    Program now = spec.program();
    List<String> keys = new ArrayList<>(changedKeys("", plainKeys(before), plainKeys(now)));
    keys.addAll(changedKeys("env.", before.env(), now.env()));
    keys.addAll(changedKeys("inputs.", before.inputs(), now.inputs()));
    keys.addAll(
        changedKeys(
            "mounts.",
            requireNonNullElse(before.mounts(), Map.of()),
            requireNonNullElse(now.mounts(), Map.of())));
    keys.addAll(changedKeys("secrets.", before.secrets(), now.secrets()));
    if (!Objects.equals(last.snapshot(), snapshot)) {
      keys.add("workdir");
    }
    if (!last.spec().machine().describe().equals(spec.machine().describe())) {
      keys.add("machine");
    }
    return keys;
  }

  private static Map<String, ?> plainKeys(Program program) {
    return Map.of(
        "command",
        program.command(),
        "setup",
        Optional.ofNullable(program.setup()),
        "image",
        Optional.ofNullable(program.image()));
  }

  private static List<String> changedKeys(
      String prefix, Map<String, ?> before, Map<String, ?> now) {
    return Stream.concat(before.keySet().stream(), now.keySet().stream())
        .distinct()
        .filter(key -> !Objects.equals(before.get(key), now.get(key)))
        .sorted()
        .map(key -> prefix + key)
        .toList();
  }
}
