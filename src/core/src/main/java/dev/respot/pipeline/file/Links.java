package dev.respot.pipeline.file;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.respot.base.BadInput;
import dev.respot.pipeline.file.Pipeline.Entry;
import dev.respot.task.TaskInput;
import dev.respot.task.file.yaml.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Checks how a pipeline's tasks refer to one another, and puts them in an order that they can run
 * in.
 */
final class Links {
  private static final int MAX_ERRORS = 20;
  private static final int MAX_CYCLE_SHOWN = 8;

  private final Map<String, Entry> byName = new LinkedHashMap<>();

  /** One for each entry of the file, since all of its rows would have the same. */
  private final Map<String, BadInput> errors = new LinkedHashMap<>();

  Links(List<Entry> entries) {
    for (Entry entry : entries) {
      Entry other = byName.putIfAbsent(entry.name(), entry);
      if (other != null) {
        complain(
            entry,
            () ->
                entry.error(
                    "name",
                    other.cell().stage().equals(entry.cell().stage())
                            && !other.cell().row().equals(entry.cell().row())
                        ? "the matrix values '%s' and '%s' give the same name; change one, or set them further apart"
                            .formatted(other.cell().row(), entry.cell().row())
                        : "another task has this name too; give each its own"));
      }
    }
  }

  List<Entry> ordered() {
    byName.values().forEach(this::checkProducers);
    checkFolders();
    if (!errors.isEmpty()) {
      throw BadInput.ofAll(List.copyOf(errors.values()));
    }
    Map<String, Integer> waiting = new LinkedHashMap<>();
    Map<String, List<Entry>> consumers = new HashMap<>();
    List<Entry> ordered = new ArrayList<>();
    for (Entry entry : byName.values()) {
      List<String> producers = entry.spec().producers();
      producers.forEach(
          name -> consumers.computeIfAbsent(name, any -> new ArrayList<>()).add(entry));
      if (producers.isEmpty()) {
        ordered.add(entry);
      } else {
        waiting.put(entry.name(), producers.size());
      }
    }
    for (int next = 0; next < ordered.size(); next++) {
      for (Entry consumer : consumers.getOrDefault(ordered.get(next).name(), List.of())) {
        if (waiting.compute(
                consumer.name(), (name, left) -> requireNonNull(left) == 1 ? null : left - 1)
            == null) {
          ordered.add(consumer);
        }
      }
    }
    if (!waiting.isEmpty()) {
      throw cycleAmong(waiting.keySet());
    }
    return List.copyOf(ordered);
  }

  private void checkProducers(Entry entry) {
    for (String name : entry.spec().producers()) {
      if (!byName.containsKey(name)) {
        complain(
            entry,
            () ->
                entry.error(
                    entry.spec().keyNaming(name),
                    "the pipeline has no task called "
                        + name
                        + "; "
                        + Field.advice(name, byName.keySet(), "check its name")));
      }
    }
    for (TaskInput input : entry.spec().program().eachTaskInput()) {
      Optional.ofNullable(byName.get(input.task()))
          .flatMap(producer -> input.lackIn(producer.spec()))
          .ifPresent(why -> complain(entry, () -> entry.error("inputs", why)));
    }
  }

  /** In order of their names, a folder is followed at once by those below it. */
  private void checkFolders() {
    List<Entry> users =
        byName.values().stream()
            .filter(entry -> entry.spec().namesFolder())
            .sorted(comparing(Links::folder))
            .toList();
    for (int i = 1; i < users.size(); i++) {
      Entry above = users.get(i - 1);
      Entry entry = users.get(i);
      if (folder(entry).startsWith(folder(above))) {
        complain(
            entry,
            () ->
                entry.error(
                    "checkpoints.uri",
                    "overlaps the checkpoints of task %s; use a folder of its own, like gs://my-bucket/{name}"
                        .formatted(above.name())));
      }
    }
  }

  private static String folder(Entry entry) {
    return requireNonNull(entry.spec().checkpoints()).uri().toString();
  }

  /** Each of these waits for another of them, so following the waits comes back round. */
  private BadInput cycleAmong(Set<String> stuck) {
    Set<String> walked = new LinkedHashSet<>();
    String at = stuck.iterator().next();
    while (walked.add(at)) {
      at =
          requireNonNull(byName.get(at)).spec().producers().stream()
              .filter(stuck::contains)
              .findFirst()
              .orElseThrow();
    }
    String first = at;
    List<String> cycle = walked.stream().dropWhile(name -> !name.equals(first)).toList();
    Entry entry = requireNonNull(byName.get(first));
    return entry.error(
        entry.spec().keyNaming(cycle.get(1 % cycle.size())),
        "these tasks wait for one another in a cycle: %s%s -> %s; remove one of those links"
            .formatted(
                cycle.stream().limit(MAX_CYCLE_SHOWN).collect(joining(" -> ")),
                cycle.size() > MAX_CYCLE_SHOWN ? " -> …" : "",
                first));
  }

  private void complain(Entry entry, Supplier<BadInput> error) {
    if (errors.size() < MAX_ERRORS) {
      errors.computeIfAbsent(entry.template(), any -> error.get());
    }
  }
}
