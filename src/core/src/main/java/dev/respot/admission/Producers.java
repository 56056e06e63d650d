package dev.respot.admission;

import dev.respot.ports.Ports;
import dev.respot.record.Gate;
import dev.respot.record.SettingsDigests;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import dev.respot.task.TaskInput;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import dev.respot.task.file.TaskDocument;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the tasks that a task file of its own waits for. A refusal is a {@link BadInput}. */
public record Producers(Ports ports, Stores stores) {
  /**
   * Null for a task that waits for nothing.
   *
   * @param spec as it was written
   * @param old its gate so far, if these are new settings for it
   */
  public @Nullable Gate gate(
      TaskDocument document, TaskSpec spec, @Nullable WorkdirArchive snapshot, @Nullable Gate old) {
    Map<String, TaskId> known = new HashMap<>();
    Optional.ofNullable(old)
        .ifPresent(gate -> gate.after().forEach(task -> known.put(task.name(), task)));
    List<TaskId> after =
        ports
            .fanout()
            .map(spec.producers(), name -> find(document, spec, name, known.get(name)))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    after.stream()
        .filter(task -> !task.equals(known.get(task.name())) && waitsFor(task, spec.name()))
        .findFirst()
        .ifPresent(
            task -> {
              throw document.error(
                  spec.keyNaming(task.name()),
                  "%s waits for %s, so this would be a cycle; remove it"
                      .formatted(task.name(), spec.name()));
            });
    Gate.Membership pipeline =
        old == null || old.pipeline() == null
            ? null
            : old.pipeline()
                .withDigests(SettingsDigests.of(spec, WorkdirArchive.contentsOf(snapshot)));
    return after.isEmpty() && pipeline == null ? null : Gate.closed(after, pipeline);
  }

  /** Directly, or through others. */
  private boolean waitsFor(TaskId task, String name) {
    Set<TaskId> seen = new HashSet<>(Set.of(task));
    List<TaskId> next = List.of(task);
    while (!next.isEmpty()) {
      next =
          ports.fanout().map(next, this::ahead).stream()
              .flatMap(List::stream)
              .filter(seen::add)
              .toList();
    }
    return seen.stream().anyMatch(each -> each.name().equals(name));
  }

  private List<TaskId> ahead(TaskId task) {
    return stores
        .records()
        .find(task.name())
        .filter(record -> record.id().equals(task))
        .map(TaskRecord::gate)
        .map(Gate::ahead)
        .orElse(List.of());
  }

  /** Empty for one that has succeeded and gives nothing, so that there is nothing to wait for. */
  private Optional<TaskId> find(
      TaskDocument document, TaskSpec spec, String name, @Nullable TaskId known) {
    TaskRecord producer =
        stores
            .records()
            .find(name)
            .orElseThrow(
                () ->
                    document.error(
                        spec.keyNaming(name),
                        "there is no task called "
                            + name
                            + "; submit it first, or put both in one pipeline"));
    stores.index().refuseIfBeingDeleted(producer);
    List<TaskInput> inputs =
        spec.program().eachTaskInput().stream().filter(input -> input.task().equals(name)).toList();
    inputs.stream()
        .flatMap(input -> input.lackIn(producer.spec()).stream())
        .findFirst()
        .ifPresent(
            why -> {
              throw document.error("inputs", why);
            });
    if (producer.goal() == TaskState.CANCELLED) {
      throw document.error(
          spec.keyNaming(name),
          "task " + name + " was cancelled, and will never succeed; submit it again first");
    }
    return Optional.of(producer.id())
        .filter(
            id -> id.equals(known) || !inputs.isEmpty() || producer.state() != TaskState.SUCCEEDED);
  }
}
