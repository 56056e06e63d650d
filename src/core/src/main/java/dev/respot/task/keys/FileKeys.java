package dev.respot.task.keys;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.InnerPaths;
import dev.respot.task.Program;
import dev.respot.task.TaskInput;
import dev.respot.task.TaskName;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the keys that bring files into the working directory, and keeps their places apart. */
final class FileKeys {
  private static final int MAX_MOUNTS = 16;
  private static final int MAX_PATHS = 100;

  private FileKeys() {}

  static Map<String, ObjectUri> inputs(Section task) {
    Map<String, Field> inputs = new LinkedHashMap<>(entries(task, "inputs"));
    inputs.values().removeIf(FileKeys::isTaskInput);
    return places(inputs);
  }

  static @Nullable Map<String, TaskInput> taskInputs(Section task) {
    Map<String, TaskInput> inputs = new TreeMap<>();
    Set<String> others = inputs(task).keySet();
    entries(task, "inputs")
        .forEach(
            (path, source) -> {
              if (isTaskInput(source)) {
                String[] parts =
                    source.text().strip().substring(TaskInput.SCHEME.length()).split("/", 2);
                String below =
                    parts.length == 1 || parts[1].isEmpty()
                        ? ""
                        : source.innerPath(parts[1], "task:clean/result");
                String place = source.innerPath(path, "data");
                if (inputs.put(
                            place,
                            new TaskInput(
                                source.as(any -> TaskName.parse(parts[0].strip())), below))
                        != null
                    || others.contains(place)) {
                  throw source.error("another input has this path too; give each its own");
                }
              }
            });
    return inputs.isEmpty() ? null : inputs;
  }

  private static boolean isTaskInput(Field source) {
    return source.text().strip().toLowerCase(Locale.ROOT).startsWith(TaskInput.SCHEME);
  }

  static @Nullable List<String> outputs(Section task) {
    Map<String, String> taken = taken(null, places(entries(task, "mounts")).keySet(), "a mount");
    List<String> outputs =
        task.get("outputs").stream()
            .flatMap(list -> list.items(MAX_PATHS).stream())
            .map(item -> apart(item, plainPath(item, "result"), taken))
            .distinct()
            .toList();
    return outputs.isEmpty() ? null : outputs;
  }

  static @Nullable Map<String, ObjectUri> mounts(Section task, @Nullable String localDir) {
    Map<String, ObjectUri> mounts = places(entries(task, "mounts"));
    if (mounts.size() > MAX_MOUNTS) {
      throw task.require("mounts", "")
          .error(
              "has %d folders; the limit is %d, so mount one above them",
              mounts.size(), MAX_MOUNTS);
    }
    Map<String, String> taken = taken(localDir, inputs(task).keySet(), "an input");
    taken.putAll(
        taken(
            null,
            requireNonNullElse(taskInputs(task), Map.<String, TaskInput>of()).keySet(),
            "an input"));
    entries(task, "mounts")
        .forEach(
            (path, uri) ->
                taken.put(apart(uri, uri.innerPath(path, "data"), taken), "another mount"));
    return mounts.isEmpty() ? null : mounts;
  }

  static Program.@Nullable SetupCache setupCache(Section task, @Nullable String localDir) {
    Optional<Section> keys = task.get("setupCache").map(field -> field.section("paths", "key"));
    if (keys.isEmpty()) {
      return null;
    } else if (task.get("setup").isEmpty()) {
      throw keys.get().owner().error("there is no setup to cache; add one, or remove this");
    }
    Field paths = keys.get().require("paths", "[.venv]");
    if (paths.items(MAX_PATHS).isEmpty()) {
      throw paths.error("the list is empty; name what setup makes, like [.venv]");
    }
    Map<String, String> taken =
        taken(localDir, places(entries(task, "mounts")).keySet(), "a mount");
    return new Program.SetupCache(
        paths.items(MAX_PATHS).stream()
            .map(it -> apart(it, plainPath(it, ".venv"), taken))
            .toList(),
        keys.get().get("key").stream()
            .flatMap(key -> key.items(MAX_PATHS).stream())
            .map(file -> file.innerPath(file.text(), "requirements.txt"))
            .toList());
  }

  private static String plainPath(Field field, String example) {
    if (field.text().matches(".*[*?].*")) {
      throw field.error(
          "'%s' is a pattern; name each file or folder, like %s", field.text(), example);
    }
    return field.innerPath(field.text(), example);
  }

  private static Map<String, ObjectUri> places(Map<String, Field> entries) {
    Map<String, ObjectUri> places = new TreeMap<>();
    entries.forEach(
        (path, uri) -> {
          if (path.startsWith("gs://")) {
            throw uri.error("write the path on the machine first, like data: %s", path);
          }
          places.put(uri.innerPath(path, "data"), uri.as(ObjectUri::parse));
        });
    return places;
  }

  private static Map<String, Field> entries(Section task, String key) {
    return task.get(key).map(Field::entries).orElse(Map.of());
  }

  /** What each path is used for, in words. */
  private static Map<String, String> taken(
      @Nullable String localDir, Set<String> places, String use) {
    Map<String, String> taken = new LinkedHashMap<>();
    // The agent passes over mounts and what setup made when it mirrors the working directory.
    if (localDir != null && !localDir.equals(CheckpointSpec.WORKDIR)) {
      taken.put(localDir, "checkpoints.localDir");
    }
    places.forEach(path -> taken.put(path, use));
    return taken;
  }

  private static String apart(Field field, String path, Map<String, String> taken) {
    taken.forEach(
        (other, use) -> {
          if (InnerPaths.overlap(path, other)) {
            throw field.error(
                "'%s' overlaps '%s', which is %s; give each a folder of its own", path, other, use);
          }
        });
    return path;
  }
}
