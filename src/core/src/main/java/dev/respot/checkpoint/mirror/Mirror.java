package dev.respot.checkpoint.mirror;

import dev.respot.checkpoint.mirror.legacy.RoundStamp;
import dev.respot.checkpoint.mirror.legacy.Rounds;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A task's folder in the bucket, read together with the agents' notes on it. */
public final class Mirror {
  static final String KEPT = Tree.BOOKKEEPING + "kept/";
  private static final String SENT = Tree.BOOKKEEPING + Rounds.FOLDER;
  private static final Pattern KEPT_NAME = Pattern.compile("(?s)(.+)@(hole-\\d+|\\d{1,18})");

  /** Of a folder's children, this many of the last written count even if none of them arrived. */
  private static final int RECENT_CHILDREN = 8;

  /** With more objects than this, folders are listed one by one. Without states, that is sooner. */
  static final int MAX_LISTED = 150_000;

  static final int MAX_LISTED_WITHOUT_STATES = 10_000;

  private final Tree tree;
  private final Tree.Level notes;
  private final Rounds<Copy> rounds;
  private final States states;
  private final List<Period> abandoned;
  private final @Nullable FolderState latest;
  private final Map<String, Set<String>> children = new HashMap<>();
  private @Nullable NavigableMap<String, List<Copy>> kept;
  private @Nullable List<ObjectInfo> objects;

  /** The notes are listed first, so that the tree has every file that had arrived by then. */
  public Mirror(ObjectStore store, ObjectUri root, List<Period> abandoned) {
    tree = new Tree(new KeptReads(store, root.asFolder()), root);
    notes = tree.level(Tree.BOOKKEEPING);
    List<ObjectInfo> heads = notesIn(SENT);
    rounds = new Rounds<>(heads, () -> tree.store().listAll(tree.uri(SENT)));
    states = new States(tree, notesIn(States.FOLDER));
    this.abandoned =
        Stream.concat(
                abandoned.stream(),
                notes.files().keySet().stream().flatMap(name -> Period.ofNote(name).stream()))
            .toList();
    latest =
        states.lastOfEach().stream()
            .filter(state -> !isAbandoned(state.arrived()) && !state.isOnlyPartlyRestored())
            .findFirst()
            .filter(state -> heads.stream().noneMatch(h -> h.created().isAfter(state.arrived())))
            .filter(FolderState::isComplete)
            .orElse(null);
  }

  /** Writes the notes by which later tasks and commands know of those periods. */
  public static void noteAbandoned(ObjectStore store, ObjectUri root, List<Period> periods) {
    Map<String, String> format = Map.of(Json.VERSION_KEY, String.valueOf(Json.FORMAT_VERSION));
    periods.stream()
        .flatMap(period -> period.note().stream())
        .map(name -> root.resolve(Tree.BOOKKEEPING + name))
        .filter(uri -> store.stat(uri).isEmpty())
        .forEach(uri -> store.writeOnce(uri, new byte[0], format));
  }

  public Tree tree() {
    return tree;
  }

  /** All below the root, or the first so many. It is one listing, which later look-ups use. */
  public List<ObjectInfo> objects() {
    if (objects == null) {
      boolean isMirrored = notes.folders().stream().anyMatch(List.of("states", "sent")::contains);
      objects = tree.first("", isMirrored ? MAX_LISTED : MAX_LISTED_WITHOUT_STATES);
    }
    return objects;
  }

  /** The saves that the last attempts were given, and read. */
  public Stream<String> resumedFrom() {
    return states.lastOfEach().stream()
        .filter(state -> !isAbandoned(state.arrived()))
        .limit(2)
        .flatMap(FolderState::resumedFrom);
  }

  public HookSaves hookSaves() {
    return latest == null ? HookSaves.NONE : latest.hookSaves();
  }

  /** Whether the latest state lists the file, and its upload has not been seen to end. */
  public boolean isOnItsWay(Entry entry) {
    return latest != null
        && entry.needsUpload()
        && find(entry).isEmpty()
        && latest.mayBeSending(entry);
  }

  /** The folder as the last attempt left it, or has it now, if its agent has said. */
  public Optional<FolderState> latest() {
    return Optional.ofNullable(latest);
  }

  /** The last state of each attempt, the latest attempt first. */
  public List<FolderState> lastStates() {
    return states.lastOfEach();
  }

  public boolean isAbandoned(Instant arrived) {
    return abandoned.stream().anyMatch(period -> period.contains(arrived));
  }

  /** The names in a folder, with a slash after each folder's. */
  public Set<String> children(String folder) {
    return children.computeIfAbsent(folder, this::listChildren);
  }

  private Set<String> listChildren(String folder) {
    Tree.Level level = tree.level(folder);
    Set<String> names = new TreeSet<>(level.files().keySet());
    level.folders().forEach(name -> names.add(name + "/"));
    Map<String, Long> written = new HashMap<>();
    for (Entry entry : latestFiles(folder).toList()) {
      int slash = entry.path().indexOf('/', folder.length());
      String name =
          entry.path().substring(folder.length(), slash < 0 ? entry.path().length() : slash + 1);
      written.merge(name, entry.written(), Math::max);
    }
    written.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(RECENT_CHILDREN)
        .forEach(child -> names.add(child.getKey()));
    return Collections.unmodifiableSet(names);
  }

  /** Some paths below a folder, relative to it. None if it is another task's. */
  public List<String> sample(String folder) {
    List<ObjectInfo> objects = tree.sample(folder);
    return tree.otherRoots(objects).isEmpty()
        ? Stream.concat(
                objects.stream().filter(Tree::isFile).map(tree::path),
                latestFiles(folder).map(Entry::path).limit(Tree.SAMPLE_OBJECTS))
            .map(path -> path.substring(folder.length()))
            .distinct()
            .toList()
        : List.of();
  }

  public Optional<Copy> current(String path) {
    return tree.object(path).map(object -> Copy.current(path, object));
  }

  /** Everything that is stored for one path, at its own name or kept by the agent. */
  public List<Copy> copiesOf(String path) {
    return withKept(current(path).stream().toList(), keptByPath().getOrDefault(path, List.of()));
  }

  /** The same for all below a folder. Nothing, if that is another task's. */
  public List<Copy> copiesBelow(String folder) {
    List<ObjectInfo> objects = tree.below(folder);
    return tree.otherRoots(objects).isEmpty()
        ? withKept(
            objects.stream().map(object -> Copy.current(tree.path(object), object)).toList(),
            Tree.startingWith(keptByPath(), folder).values().stream()
                .flatMap(List::stream)
                .toList())
        : List.of();
  }

  /** The paths of which the agent has kept earlier copies. */
  public Set<String> overwritten() {
    return keptByPath().keySet();
  }

  /** The bytes that an entry names, or else what the bucket's owner has since put there. */
  public Optional<Copy> find(Entry entry) {
    Optional<Copy> current = current(entry.path());
    if (current.isPresent() && current.get().version().equals(entry.version())) {
      return current.map(copy -> copy.as(copy.kind(), entry.member()));
    }
    List<Copy> copies = copiesOf(entry.path());
    return copies.stream()
        .filter(copy -> copy.kind() != Copy.Kind.HOLE && copy.version().equals(entry.version()))
        .max(Comparator.comparing(Copy::arrived))
        .map(copy -> copy.as(copy.kind(), entry.member()))
        .or(
            () ->
                copies.stream()
                    .filter(copy -> isEdit(copy, entry.time()))
                    .findFirst()
                    .map(copy -> copy.as(Copy.Kind.EDITED, entry.member())));
  }

  /** Whether the notes cover the copy. If not, its upload may still be going on. */
  public boolean isAccountedFor(Copy copy) {
    return rounds.isFinished(copy)
        && copy.origin().filter(origin -> states.isAhead(origin, copy.arrived())).isEmpty();
  }

  /** The notes of the states that are not among these, oldest first. */
  public List<ObjectInfo> notesOutside(Collection<FolderState> wanted) {
    return states.notesOutside(wanted);
  }

  /**
   * The copies of a path from {@link Rounds} that were out of date by each of these saves.
   *
   * @param saves the versions that must stay readable, of the saves that the path is in
   */
  public Stream<Copy> outdatedRounds(String path, List<? extends Collection<Copy>> saves) {
    return rounds.outdated(copiesOf(path), saves);
  }

  Rounds<Copy> rounds() {
    return rounds;
  }

  /** Whether someone other than an agent put it at its path after that time. */
  static boolean isEdit(Copy copy, Instant written) {
    return copy.kind() == Copy.Kind.CURRENT
        && !copy.isUploaded()
        && copy.arrived().isAfter(written);
  }

  private Stream<Entry> latestFiles(String folder) {
    return latest == null ? Stream.empty() : latest.startingWith(folder).filter(Entry::hasBytes);
  }

  /** A copy of the current object is one that the agent is about to overwrite. */
  private static List<Copy> withKept(List<Copy> current, List<Copy> kept) {
    Map<String, Long> generations = new HashMap<>();
    current.forEach(copy -> generations.put(copy.path(), copy.generation()));
    return Stream.concat(
            current.stream(),
            kept.stream().filter(c -> !Objects.equals(generations.get(c.path()), c.generation())))
        .toList();
  }

  private NavigableMap<String, List<Copy>> keptByPath() {
    if (kept == null) {
      kept = new TreeMap<>();
      for (ObjectInfo object : notesIn(KEPT)) {
        Matcher name = KEPT_NAME.matcher(tree.path(object).substring(KEPT.length()));
        boolean isHole = name.matches() && name.group(2).startsWith("hole");
        if (name.matches() && (!isHole || RoundStamp.of(object) != null)) {
          kept.computeIfAbsent(name.group(1), path -> new ArrayList<>())
              .add(
                  isHole
                      ? Copy.of(name.group(1), object, Copy.Kind.HOLE, 0)
                      : Copy.of(
                          name.group(1), object, Copy.Kind.KEPT, Long.parseLong(name.group(2))));
        }
      }
    }
    return kept;
  }

  private List<ObjectInfo> notesIn(String folder) {
    // The agent may have kept its first copy since the notes were listed.
    boolean exists =
        notes.folders().stream().anyMatch(name -> folder.endsWith("/" + name + "/"))
            || (folder.equals(KEPT) && latest != null);
    return exists ? tree.store().listAll(tree.uri(folder)) : List.of();
  }
}
