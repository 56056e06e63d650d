package dev.respot.deletion;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.ObjectUri;
import dev.respot.record.Successor;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskSpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What some tasks, which stay, still need of others. */
final class Needs {
  /** By the name of the task that is waited for. */
  private final Map<String, String> producers = new HashMap<>();

  /** These two are by address, so that those below an address lie together. */
  private final NavigableMap<String, String> reads = new TreeMap<>();

  private final NavigableMap<String, String> folders = new TreeMap<>();

  /** An unfinished task of each pipeline that has one. */
  private final Map<String, String> pipelines = new HashMap<>();

  private final Set<ObjectUri> code = new HashSet<>();

  /** A failed task can be resumed, so it needs all that a running one does. */
  void add(TaskRecord task) {
    boolean mayRun = !task.state().isFinished() || task.state().canResume();
    add(task.spec(), task.snapshot(), mayRun);
    if (!task.state().isFinished() || task.awaitsSuccessor()) {
      task.pipelineName().ifPresent(pipeline -> pipelines.put(pipeline, task.id().name()));
    }
    if (task.awaitsSuccessor()) {
      Successor next = requireNonNull(task.successor());
      add(next.spec(), next.snapshot(), true);
    }
  }

  private void add(TaskSpec spec, @Nullable WorkdirArchive snapshot, boolean mayRun) {
    CheckpointSpec checkpoints = spec.checkpoints();
    if (snapshot != null) {
      code.add(snapshot.uri());
    }
    if (checkpoints != null) {
      folders.put(checkpoints.uri().toString(), spec.name());
    }
    if (mayRun) {
      spec.producers().forEach(producer -> producers.put(producer, spec.name()));
      Stream.of(
              spec.program().inputs().values().stream(),
              Stream.ofNullable(spec.program().mounts())
                  .flatMap(mounts -> mounts.values().stream()),
              Stream.ofNullable(checkpoints).flatMap(its -> Stream.ofNullable(its.startFrom())))
          .flatMap(uris -> uris)
          .forEach(uri -> reads.put(uri.asFolder().toString(), spec.name()));
    }
  }

  /** A task that may still wait for that one, or read in one of those places. */
  Optional<String> readerOf(String task, List<ObjectUri> places) {
    return Optional.ofNullable(producers.get(task))
        .or(() -> places.stream().flatMap(place -> overlapping(reads, place).stream()).findFirst());
  }

  /** Without any one of its tasks, a pipeline cannot succeed, and its next submit starts over. */
  Optional<String> unfinishedIn(String pipeline) {
    return Optional.ofNullable(pipelines.get(pipeline));
  }

  /** A task whose checkpoints lie there, above or below. */
  Optional<String> userOf(ObjectUri folder) {
    return overlapping(folders, folder);
  }

  boolean hasCode(ObjectUri archive) {
    return code.contains(archive);
  }

  private static Optional<String> overlapping(
      NavigableMap<String, String> users, ObjectUri folder) {
    String address = folder.toString();
    Stream<String> below =
        Stream.ofNullable(users.ceilingKey(address)).filter(key -> key.startsWith(address));
    Stream<String> above =
        IntStream.range(0, address.length())
            .filter(at -> address.charAt(at) == '/')
            .mapToObj(at -> address.substring(0, at + 1));
    return Stream.concat(below, above).map(users::get).filter(Objects::nonNull).findFirst();
  }
}
