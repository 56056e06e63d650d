package dev.respot.task.file;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.respot.base.Durations;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskSpec;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings that a task runs with, in words and by their keys. */
public final class ShownKeys {
  private static final int MAX_ENTRIES = 40;

  private ShownKeys() {}

  /** Leaves out what is empty or as by default. */
  public static Map<String, String> of(TaskSpec spec) {
    Map<String, String> words = new LinkedHashMap<>();
    collect("", TaskKeys.ALL.keys(), spec, (key, value) -> words.put(key, inWords(value)));
    words.put("machines", spec.machine().describe());
    words.values().removeIf(String::isEmpty);
    return words;
  }

  /** The keys that say what a task computes, and differ. Only {@code before} has been admitted. */
  public static List<String> changedWork(TaskSpec before, TaskSpec after) {
    CheckpointSpec written = after.checkpoints();
    boolean isPlaced =
        written != null
            && !after.namesFolder()
            && before.checkpoints() != null
            && !before.namesFolder();
    TaskSpec changed =
        before
            .withProgram(after.program())
            .withCheckpoints(
                isPlaced
                    ? requireNonNull(written).withUri(requireNonNull(before.checkpoints()).uri())
                    : written);
    Map<String, @Nullable Object> old = values(before);
    Map<String, @Nullable Object> now = values(changed);
    return Stream.concat(old.keySet().stream(), now.keySet().stream())
        .distinct()
        .filter(key -> !Objects.equals(old.get(key), now.get(key)))
        .toList();
  }

  private static Map<String, @Nullable Object> values(TaskSpec spec) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    collect(
        "",
        TaskKeys.ALL.keys(),
        spec,
        (key, value) -> {
          if (value instanceof Map<?, ?> map) {
            map.forEach((name, each) -> values.put(key + "." + name, each));
          } else {
            values.put(key, value);
          }
        });
    return values;
  }

  /** Those of the keys whose values are not the usual task's. */
  static Map<String, String> differences(KeyGroup group, TaskSpec spec, TaskSpec usual) {
    Map<String, String> words = new LinkedHashMap<>();
    collect(
        "",
        group.keys(),
        spec,
        (key, value) -> words.put(key, value == null ? "never" : inWords(value)));
    collect(
        "",
        group.keys(),
        usual,
        (key, value) -> words.remove(key, value == null ? "never" : inWords(value)));
    return words;
  }

  /** A key that is shown speaks for those below it. */
  private static void collect(
      String above, List<Key<?>> keys, TaskSpec spec, BiConsumer<String, @Nullable Object> found) {
    for (Key<?> key : keys) {
      Function<TaskSpec, @Nullable Object> shown = key.shown();
      if (shown == null) {
        collect(above + key.name() + ".", key.type().keys(), spec, found);
      } else {
        found.accept(above + key.name(), shown.apply(spec));
      }
    }
  }

  private static String inWords(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      return inWords(
          map.entrySet().stream().map(each -> each.getKey() + "=" + each.getValue()).toList());
    } else if (value instanceof List<?> list) {
      return list.stream().limit(MAX_ENTRIES).map(String::valueOf).collect(joining(", "))
          + (list.size() > MAX_ENTRIES ? ", and " + (list.size() - MAX_ENTRIES) + " more" : "");
    }
    return value instanceof Duration time
        ? Durations.format(time)
        : value == null ? "" : value.toString();
  }
}
