package dev.respot.checkpoint.save;

import dev.respot.base.Hashes;
import dev.respot.checkpoint.format.Contents;
import dev.respot.checkpoint.format.Contents.Format;
import dev.respot.checkpoint.format.Probe;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.mirror.Version;
import dev.respot.cloud.ObjectStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of a candidate under inspection: its files, and what the checks have learned. */
public final class Save {
  /** Of one set of shards, this many are opened; the others need only be there. */
  static final int MAX_PROBES = 64;

  private static final Pattern WEIGHTS_KEY =
      Pattern.compile("(?i)model|state_?dict|weights|params|^net");
  private static final Duration CLOCK_SKEW = Duration.ofSeconds(1);

  private final ObjectStore store;
  private final Candidate candidate;
  private final Version version;
  private final NavigableMap<String, Copy> files = new TreeMap<>();
  private final Map<String, Contents> probed = new TreeMap<>();
  private final Set<String> verified = new HashSet<>();
  private final Set<String> indexed = new HashSet<>();
  private final Set<String> parts = new TreeSet<>();
  private final List<Copy> written;
  private final Instant time;
  private @Nullable Long step;
  private @Nullable Long stepInside;
  private @Nullable Long epoch;
  private boolean hasOptimizer;
  private Duration markerLead = Duration.ZERO;
  private String afterMarker = "";

  public Save(ObjectStore store, Candidate candidate, Version version) {
    this.store = store;
    this.candidate = candidate;
    this.version = version;
    this.step = candidate.step();
    for (Copy copy : version.files()) {
      String name = nameOf(copy.path());
      if (files.putIfAbsent(name, copy) != null) {
        // Members wrote files of one name, and each needs its own.
        files.put(
            Tree.folderOf(name) + "member " + copy.member() + "'s " + Tree.nameOf(name), copy);
      }
      if (copy.isFromGang() && FileKind.of(name) != FileKind.REPORT) {
        parts.add("files from member " + copy.member());
      }
    }
    written =
        files.entrySet().stream()
            .filter(file -> file.getValue().kind() != Copy.Kind.EDITED)
            .filter(file -> FileKind.of(file.getKey()) != FileKind.REPORT)
            .map(Map.Entry::getValue)
            .toList();
    time = written().map(Copy::time).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
  }

  public Candidate candidate() {
    return candidate;
  }

  public Version version() {
    return version;
  }

  public List<Copy> copies() {
    return version.files();
  }

  public Set<String> names() {
    return files.keySet();
  }

  public String nameOf(String path) {
    return path.substring(candidate.base().length());
  }

  /** Differs once any file is written again, but not when the agent moves one to keep it. */
  public String id() {
    StringBuilder text = new StringBuilder();
    files.forEach(
        (name, copy) -> {
          if (!copy.isRecorded() || FileKind.of(name) != FileKind.REPORT) {
            text.append(name).append('@').append(copy.generation());
          }
        });
    return candidate.path() + "@" + Hashes.hex(text.toString(), 12);
  }

  /** When the trainer finished it. */
  public Instant time() {
    return time;
  }

  public Instant arrived() {
    return written().map(Copy::arrived).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
  }

  /** Its files, less what may have been added or changed long after the save. */
  public Stream<Copy> written() {
    return written.stream();
  }

  public long bytes() {
    return copies().stream().mapToLong(copy -> copy.object().size()).sum();
  }

  public boolean has(String name) {
    return files.containsKey(name);
  }

  public boolean hasFolder(String folder) {
    String next = files.ceilingKey(folder);
    return next != null && next.startsWith(folder);
  }

  public List<String> matching(String regex) {
    return files.keySet().stream().filter(Pattern.compile(regex).asMatchPredicate()).toList();
  }

  public Copy copy(String name) {
    Copy copy = files.get(name);
    if (copy == null) {
      throw new Torn(name + " is missing");
    }
    return copy;
  }

  /** A file that must be there, and may be empty. */
  StoredFile present(String name) {
    return new StoredFile(store, name, copy(name).object());
  }

  /** A file that must be there and hold something. */
  public StoredFile file(String name) {
    StoredFile file = present(name);
    if (file.size() == 0) {
      throw file.torn("is empty");
    }
    return file;
  }

  /** The smallest of the files, as the likeliest to be cut short. */
  public List<String> suspects(Collection<String> names) {
    return names.stream()
        .sorted(Comparator.comparingLong(name -> copy(name).object().size()))
        .limit(MAX_PROBES)
        .toList();
  }

  /** Checks one file by its own structure, once. */
  public Contents probe(String name) {
    return probed.computeIfAbsent(name, key -> Probe.inspect(present(key)));
  }

  Map<String, Contents> probed() {
    return probed;
  }

  /** Files that a framework writes, which must be there and of a format that shows them whole. */
  public void require(Collection<String> names) {
    for (String name : names) {
      file(name); // A missing or empty file has a reason of its own.
      Torn.unless(verified.contains(name), name + " is cut short or damaged");
    }
  }

  /** These files have been shown to be whole. */
  void noteVerified(Collection<String> names) {
    verified.addAll(names);
  }

  /** An index has named these files and their sizes, so no other save need show them. */
  public void noteIndexed(Collection<String> names) {
    verified.addAll(names);
    indexed.addAll(names);
  }

  public boolean isVerified(String name) {
    return verified.contains(name);
  }

  boolean isIndexed(String name) {
    return indexed.contains(name);
  }

  /** Whether its tensors, or else all of its files, are of formats that show them whole. */
  public boolean isChecked() {
    List<String> telling =
        files.keySet().stream()
            .filter(name -> FileKind.of(name).isAtLeast(FileKind.OTHER))
            .toList();
    return (!telling.isEmpty() && verified.containsAll(telling))
        || verified.stream().anyMatch(FileKind::namesTensors)
        || probed.values().stream()
            .anyMatch(c -> c.format() == Format.TENSORS || c.format() == Format.ARCHIVE);
  }

  /** Refuses a gap among files whose first group is a rank, and gives the number of ranks. */
  public int ranks(String regex, String what) {
    Pattern pattern = Pattern.compile(regex);
    Set<Long> ranks = new HashSet<>();
    for (String name : files.keySet()) {
      Matcher match = pattern.matcher(name);
      if (match.matches()) {
        ranks.add(Long.parseLong(match.group(1)));
      }
    }
    for (long rank = 0; rank < ranks.size(); rank++) {
      Torn.unless(ranks.contains(rank), what + " of rank " + rank + " is missing");
    }
    return ranks.size();
  }

  /** Data that is newer than its marker comes from a later save into the same place. */
  public void writtenBefore(String marker, Collection<String> names) {
    Copy last = copy(marker);
    for (String name : names) {
      Duration lead = Duration.between(last.time(), copy(name).time());
      if (lead.compareTo(markerLead) > 0 && copy(name).kind() != Copy.Kind.EDITED) {
        markerLead = lead;
        afterMarker = name + " is newer than " + marker + ", so they come from different saves";
        boolean known = last.written().isPresent() && copy(name).written().isPresent();
        Duration skew = last.sharesClockWith(copy(name)) ? Duration.ZERO : CLOCK_SKEW;
        Torn.unless(!known || lead.compareTo(skew) <= 0, afterMarker);
      }
    }
  }

  /** How long before its data the marker arrived, where only times of arrival are known. */
  Duration markerLead() {
    return markerLead;
  }

  String afterMarker() {
    return afterMarker;
  }

  /** What the next save must have too, under the very same name. */
  public Set<String> parts() {
    return parts;
  }

  public boolean hasOptimizer() {
    return hasOptimizer;
  }

  /** Whether its own structure shows tensors to go on training from, and not just some arrays. */
  public boolean holdsTrainingState() {
    boolean hasTensors =
        verified.stream().anyMatch(FileKind::namesTensors)
            || probed.values().stream()
                .anyMatch(c -> c.format() == Format.TENSORS || c.format() == Format.ARCHIVE);
    boolean hasWeightsAndStep =
        probed.values().stream()
            .filter(file -> file.step() != null || file.epoch() != null)
            .anyMatch(file -> file.keys().stream().anyMatch(WEIGHTS_KEY.asPredicate()));
    return hasTensors && (hasOptimizer || hasWeightsAndStep);
  }

  /** Side by side, two files of one number may be a save and an export. */
  public boolean isCore(String name) {
    boolean isPart = FileKind.isPart(name) || Names.hasRank(name);
    return FileKind.namesTensors(name)
        ? isPart || candidate.isFolder() || name.startsWith(candidate.name())
        : isPart;
  }

  /** Whether the trainer wrote the file as part of this save, as far as anything shows. */
  public boolean owns(String name) {
    String stem = candidate.name().replaceFirst("(?<=\\d)\\.[^.\\d][^.]*$", ".");
    return isCore(name)
        || name.startsWith(stem)
        || (probed.containsKey(name) && probed.get(name).hasOptimizer());
  }

  /** Whether it is seen to have no optimizer state, as against its formats not showing. */
  public boolean lacksOptimizer() {
    return !hasOptimizer
        && isChecked()
        && probed.entrySet().stream()
            .noneMatch(
                file ->
                    switch (file.getValue().format()) {
                      case ARCHIVE -> !FileKind.isPart(file.getKey());
                      case UNKNOWN -> FileKind.isBinary(file.getKey());
                      case JSON -> verified.stream().noneMatch(FileKind::namesTensors);
                      case TENSORS -> false;
                    });
  }

  public void noteOptimizer(boolean found) {
    hasOptimizer |= found;
  }

  /** The one that people know it by: its name's, or else one from inside. */
  public @Nullable Long step() {
    return step != null ? step : stepInside != null ? stepInside : epoch;
  }

  public Position position() {
    return new Position(stepInside, epoch, time());
  }

  /** What a file says, where the name may count something else. The first one stands. */
  void noteInside(@Nullable Long foundStep, @Nullable Long foundEpoch) {
    stepInside = stepInside == null ? foundStep : stepInside;
    epoch = epoch == null ? foundEpoch : epoch;
  }

  /** The step that the framework gives. A name that gives one too must agree. */
  public void noteStep(long found, String source) {
    Torn.unless(step == null || step == found, source + " is of step " + found);
    step = found;
    stepInside = found;
    epoch = null;
  }
}
