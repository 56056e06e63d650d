package dev.respot.checkpoint.mirror;

import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectStore.Listing;
import dev.respot.cloud.ObjectStore.Query;
import dev.respot.cloud.ObjectUri;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The objects below a root, by relative path. What has been listed once is not listed again. */
public final class Tree {
  public static final String BOOKKEEPING = ".respot/";
  static final int SAMPLE_OBJECTS = 1000;

  /**
   * One folder: its files by name, and its folders' names without the slash.
   *
   * @param hasNotes whether it holds an agent's notes, and so is some task's root
   */
  public record Level(Map<String, ObjectInfo> files, List<String> folders, boolean hasNotes) {}

  private final ObjectStore store;
  private final ObjectUri root;
  private final Map<String, Level> levels = new HashMap<>();
  private final Map<String, List<ObjectInfo>> samples = new HashMap<>();

  /** The folders that have been listed to any depth, with their objects by path. */
  private final Map<String, NavigableMap<String, ObjectInfo>> subtrees = new HashMap<>();

  public Tree(ObjectStore store, ObjectUri root) {
    this.store = store;
    this.root = root.asFolder();
  }

  public ObjectStore store() {
    return store;
  }

  public ObjectUri uri(String path) {
    return root.resolve(path);
  }

  public String path(ObjectInfo object) {
    return object.uri().name().substring(root.name().length());
  }

  /** A folder's path is empty or ends in a slash, here and below. */
  public Level level(String folder) {
    return levels.computeIfAbsent(folder, this::listLevel);
  }

  /** The first objects at any depth: enough to tell what kind of folder it is. */
  public List<ObjectInfo> sample(String folder) {
    return samples.computeIfAbsent(folder, key -> first(key, SAMPLE_OBJECTS));
  }

  /** Lists up to that many objects at any depth. If that is all, later look-ups use them. */
  public List<ObjectInfo> first(String folder, int limit) {
    Optional<NavigableMap<String, ObjectInfo>> listed = subtreeOf(folder);
    if (listed.isPresent()) {
      return startingWith(listed.get(), folder).values().stream().limit(limit).toList();
    }
    List<ObjectInfo> objects = store.list(new Query(uri(folder), false, "", limit)).objects();
    if (objects.size() < limit) {
      NavigableMap<String, ObjectInfo> byPath = new TreeMap<>();
      objects.stream().filter(Tree::isFile).forEach(object -> byPath.put(path(object), object));
      subtrees.putIfAbsent(folder, byPath);
    }
    return objects;
  }

  public List<ObjectInfo> below(String folder) {
    if (subtreeOf(folder).isEmpty()) {
      first(folder, Integer.MAX_VALUE);
    }
    return List.copyOf(startingWith(subtreeOf(folder).orElseThrow(), folder).values());
  }

  public Optional<ObjectInfo> object(String path) {
    Optional<NavigableMap<String, ObjectInfo>> listed =
        !isListed() && levels.containsKey(folderOf(path)) ? Optional.empty() : subtreeOf(path);
    return listed.isPresent()
        ? listed.map(objects -> objects.get(path))
        : Optional.ofNullable(level(folderOf(path)).files().get(nameOf(path)));
  }

  /** The folders below the root that these objects show to be other tasks' roots. */
  public Set<String> otherRoots(List<ObjectInfo> objects) {
    return objects.stream()
        .map(this::path)
        .filter(path -> !path.startsWith(BOOKKEEPING) && path.contains("/" + BOOKKEEPING))
        .map(path -> path.substring(0, path.indexOf("/" + BOOKKEEPING) + 1))
        .collect(Collectors.toSet());
  }

  /** Those of the objects that are files, and neither an agent's notes nor another task's. */
  public List<ObjectInfo> ownFiles(List<ObjectInfo> objects) {
    Set<String> others = otherRoots(objects);
    return objects.stream()
        .filter(
            object ->
                isFile(object)
                    && !path(object).startsWith(BOOKKEEPING)
                    && !path(object).startsWith(HookSaves.NOTES))
        .filter(object -> others.isEmpty() || foldersOf(path(object)).noneMatch(others::contains))
        .toList();
  }

  /** gcsfuse and the console store an empty object for each folder. */
  public static boolean isFile(ObjectInfo object) {
    return !object.uri().name().endsWith("/");
  }

  public static String folderOf(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }

  public static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** The folders that a path lies in, from the root down. */
  public static Stream<String> foldersOf(String path) {
    return IntStream.rangeClosed(0, path.length())
        .filter(end -> end == 0 || path.charAt(end - 1) == '/')
        .mapToObj(end -> path.substring(0, end));
  }

  static <T> Map<String, T> startingWith(NavigableMap<String, T> byPath, String prefix) {
    return byPath.subMap(prefix, prefix + Character.MAX_VALUE);
  }

  private Optional<NavigableMap<String, ObjectInfo>> subtreeOf(String path) {
    return Optional.ofNullable(subtrees.get(""))
        .or(() -> foldersOf(path).map(subtrees::get).filter(Objects::nonNull).findFirst());
  }

  /** Whether every object below the root has been listed, so that no look costs a request. */
  public boolean isListed() {
    return subtrees.containsKey("");
  }

  private static Level levelIn(NavigableMap<String, ObjectInfo> objects, String folder) {
    Map<String, ObjectInfo> files = new LinkedHashMap<>();
    List<String> folders = new ArrayList<>();
    Map.Entry<String, ObjectInfo> next = objects.ceilingEntry(folder);
    while (next != null && next.getKey().startsWith(folder)) {
      String path = next.getKey();
      int slash = path.indexOf('/', folder.length());
      if (slash < 0) {
        files.put(path.substring(folder.length()), next.getValue());
        next = objects.higherEntry(path);
      } else {
        folders.add(path.substring(folder.length(), slash));
        next = objects.ceilingEntry(path.substring(0, slash) + (char) ('/' + 1));
      }
    }
    return level(files, folders);
  }

  private static Level level(Map<String, ObjectInfo> files, List<String> folders) {
    String notes = BOOKKEEPING.replace("/", "");
    return new Level(
        files,
        folders.stream().filter(name -> !name.isEmpty() && !name.equals(notes)).toList(),
        folders.contains(notes));
  }

  private Level listLevel(String folder) {
    Optional<NavigableMap<String, ObjectInfo>> listed = subtreeOf(folder);
    if (listed.isPresent()) {
      return levelIn(listed.get(), folder);
    }
    Listing listing = store.listFolder(uri(folder));
    int start = uri(folder).name().length();
    Map<String, ObjectInfo> files = new LinkedHashMap<>();
    for (ObjectInfo object : listing.objects()) {
      if (isFile(object)) {
        files.put(object.uri().name().substring(start), object);
      }
    }
    return level(
        files,
        listing.folders().stream()
            .map(child -> child.name().substring(start, child.name().length() - 1))
            .toList());
  }
}
