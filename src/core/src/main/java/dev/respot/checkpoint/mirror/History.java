package dev.respot.checkpoint.mirror;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the files of one save have been through. */
public final class History {
  private final Mirror mirror;
  private final List<Copy> copies;
  private final Function<FolderState, Stream<Entry>> entries;

  // Judging one version goes through all the others, so each is worked out only once.
  private final Map<FolderState, Version> versions = new HashMap<>();
  private final Map<FolderState, Set<String>> keys = new HashMap<>();

  /** {@code entries} picks the save's files out of a state of the folder. */
  public History(Mirror mirror, List<Copy> copies, Function<FolderState, Stream<Entry>> entries) {
    this.mirror = mirror;
    this.copies = copies;
    this.entries = entries;
  }

  /** All that is stored for the files. */
  public List<Copy> copies() {
    return copies;
  }

  /** Newest first. States are read only as far as the stream is. */
  public Stream<Version> versions() {
    Set<Set<String>> met = new HashSet<>();
    Stream<Version> recorded =
        states()
            .filter(state -> !key(state).isEmpty() && met.add(key(state)))
            .map(state -> versions.computeIfAbsent(state, this::in));
    // An iterator runs through all that one flatMap gives, so the recorded ones stay outside it.
    return Stream.concat(recorded, Stream.of(met).flatMap(all -> unrecorded(!all.isEmpty())));
  }

  /** The states that had just that version's files, and in which every member had reported. */
  public Stream<FolderState> statesOf(Version version) {
    FolderState last = version.seenIn();
    if (last == null) {
      return Stream.empty();
    }
    Set<String> key = key(last);
    long written = lastWritten(last);
    return states()
        .filter(state -> key(state).equals(key) && state.memberBehind(written).isEmpty());
  }

  /** Those of the latest attempt, which may have inherited the files, and of their writers. */
  private Stream<FolderState> states() {
    Set<String> writers = new HashSet<>();
    copies.forEach(copy -> copy.origin().ifPresent(origin -> writers.add(origin.attempt())));
    FolderState latest = mirror.latest().orElse(null);
    return mirror.lastStates().stream()
        .filter(last -> last.equals(latest) || writers.contains(last.attempt()))
        .filter(FolderState::isComplete)
        .sorted(Comparator.comparing(last -> mirror.isAbandoned(last.arrived())))
        .flatMap(FolderState::andEarlier)
        .toList() // Or else a filter after this would run on, and read, all of an attempt's.
        .stream();
  }

  private Version in(FolderState state) {
    List<Copy> files = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    files(state)
        .forEach(e -> mirror.find(e).ifPresentOrElse(files::add, () -> missing.add(e.path())));
    Instant written = Instant.ofEpochSecond(0, lastWritten(state));
    copies.stream()
        .filter(copy -> Mirror.isEdit(copy, written) && copy.arrived().isAfter(state.arrived()))
        .filter(added -> !state.has(added.path()))
        .forEach(added -> files.add(added.as(Copy.Kind.EDITED, 0)));
    Version version = new Version(files, missing, null, state);
    OptionalInt behind = state.memberBehind(lastWritten(state));
    return behind.isEmpty() || statesOf(version).findAny().isPresent()
        ? version
        : new Version(
            files,
            missing,
            "member " + behind.getAsInt() + " had not yet said which files it has",
            state);
  }

  /** What was sent in rounds, was written straight to the bucket, or has outlived its states. */
  private Stream<Version> unrecorded(boolean hasRecorded) {
    List<Version> sent = mirror.rounds().versions(copies).stream().map(Version::of).toList();
    List<Copy> current =
        copies.stream()
            .filter(copy -> copy.kind() == Copy.Kind.CURRENT && !mirror.rounds().covers(copy))
            .toList();
    if (hasRecorded || (current.isEmpty() && !sent.isEmpty())) {
      return Stream.concat(sent.stream(), overwrittenByAgent().stream());
    }
    boolean isSettled = current.stream().allMatch(mirror::isAccountedFor);
    Version plain = Version.of(current, isSettled ? null : Version.UNFINISHED);
    if (sent.isEmpty()) {
      return Stream.of(plain);
    }
    List<Copy> newest = sent.get(0).files();
    Instant written =
        newest.stream().map(Copy::arrived).max(Comparator.naturalOrder()).orElse(Instant.MAX);
    List<Copy> edits = current.stream().filter(copy -> Mirror.isEdit(copy, written)).toList();
    return edits.isEmpty()
        ? Stream.concat(sent.stream(), Stream.of(plain))
        : Stream.concat(Stream.of(edited(sent.get(0), edits)), sent.stream().skip(1));
  }

  /** A save that someone put in the bucket, and that an agent has begun to overwrite. */
  private Optional<Version> overwrittenByAgent() {
    Map<String, Copy> newest = new TreeMap<>();
    copies.stream()
        .filter(copy -> !copy.isUploaded())
        .sorted(Comparator.comparing(Copy::arrived))
        .forEach(copy -> newest.put(copy.path(), copy));
    return Optional.of(Version.of(List.copyOf(newest.values()), null))
        .filter(version -> version.files().stream().anyMatch(c -> c.kind() == Copy.Kind.KEPT));
  }

  private static Version edited(Version version, List<Copy> edits) {
    Map<String, Copy> files = new TreeMap<>();
    version.files().forEach(copy -> files.put(copy.path(), copy));
    edits.forEach(copy -> files.put(copy.path(), copy.as(Copy.Kind.EDITED, 0)));
    return Version.of(List.copyOf(files.values()), version.flaw());
  }

  private Stream<Entry> files(FolderState state) {
    return entries.apply(state).filter(Entry::hasBytes);
  }

  private Set<String> key(FolderState state) {
    return keys.computeIfAbsent(
        state,
        any -> files(state).map(e -> e.path() + "@" + e.version()).collect(Collectors.toSet()));
  }

  private long lastWritten(FolderState state) {
    return files(state).mapToLong(Entry::written).max().orElse(0);
  }
}
