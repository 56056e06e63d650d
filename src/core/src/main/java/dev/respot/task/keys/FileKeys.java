package dev.respot.task.keys;

import dev.respot.cloud.ObjectUri;
import dev.respot.task.Program;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the keys that bring files into the working directory, and keeps their places apart. */
final class FileKeys {
  private static final int MAX_MOUNTS = 16;
  private static final int MAX_CACHED_PATHS = 100;

  private FileKeys() {}

  static Map<String, ObjectUri> inputs(Section task) {
    return places(task, "inputs");
  }

  static @Nullable Map<String, ObjectUri> mounts(Section task, @Nullable String localDir) {
    Map<String, ObjectUri> mounts = places(task, "mounts");
    if (mounts.size() > MAX_MOUNTS) {
      throw task.require("mounts", "")
          .error(
              "has %d folders; the limit is %d, so mount one above them",
              mounts.size(), MAX_MOUNTS);
    }
    Map<String, String> taken = taken(localDir, inputs(task), "an input");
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
    if (paths.items(MAX_CACHED_PATHS).isEmpty()) {
      throw paths.error("the list is empty; name what setup makes, like [.venv]");
    }
    Map<String, String> taken = taken(localDir, places(task, "mounts"), "a mount");
    return new Program.SetupCache(
        paths.items(MAX_CACHED_PATHS).stream().map(it -> apart(it, cachedPath(it), taken)).toList(),
        keys.get().get("key").stream()
            .flatMap(key -> key.items(MAX_CACHED_PATHS).stream())
            .map(file -> file.innerPath(file.text(), "requirements.txt"))
            .toList());
  }

  private static String cachedPath(Field field) {
    if (field.text().matches(".*[*?].*")) {
      throw field.error("'%s' is a pattern; name each file or folder, like .venv", field.text());
    }
    return field.innerPath(field.text(), ".venv");
  }

  private static Map<String, ObjectUri> places(Section task, String key) {
    Map<String, ObjectUri> places = new TreeMap<>();
    entries(task, key)
        .forEach(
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
      @Nullable String localDir, Map<String, ObjectUri> places, String use) {
    Map<String, String> taken = new LinkedHashMap<>();
    if (localDir != null) {
      taken.put(localDir, "checkpoints.localDir");
    }
    places.keySet().forEach(path -> taken.put(path, use));
    return taken;
  }

  private static String apart(Field field, String path, Map<String, String> taken) {
    taken.forEach(
        (other, use) -> {
          if ((path + "/").startsWith(other + "/") || other.startsWith(path + "/")) {
            throw field.error(
                "'%s' overlaps '%s', which is %s; give each a folder of its own", path, other, use);
          }
        });
    return path;
  }
}
