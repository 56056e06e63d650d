package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.ObjectInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the agent of release 0.1 leaves, in old folders and from machines that still run it.
 * That agent records no states. It sends files in rounds, gives each object a {@link
 * UploadMetadata}, notes a hole for a file that did not arrive, and writes {@code
 * sent/WRITER@ROUND-UPTO} when a round is over and it has sent all that was written before UPTO.
 */
final class Rounds {
  static final String FOLDER = Tree.BOOKKEEPING + "sent/";

  private static final Pattern HEAD_NAME =
      Pattern.compile("((?:\\d{1,9}-){3}\\d{1,19})@(\\d{1,19})-(\\d{1,19})");

  /** A writer's last finished round, and the time up to which it has sent everything. */
  private record Head(long round, long upToNanos) {}

  private final Tree tree;
  private final Map<UploadMetadata.Writer, Head> heads;
  private @Nullable Map<UploadMetadata.Writer, Head> laterHeads;

  /** The notes must be listed before the tree, so that a finished round is listed in full. */
  Rounds(Tree tree, List<ObjectInfo> notes) {
    this.tree = tree;
    this.heads = heads(notes);
  }

  boolean isFinished(Copy copy) {
    UploadMetadata stamp = copy.stamp();
    if (stamp == null) {
      return true;
    }
    Head head = heads.get(stamp.writer());
    if (head != null) {
      return stamp.round() <= head.round();
    }
    // Either the writer began a moment ago, or the files were copied here without the notes.
    if (laterHeads == null) {
      laterHeads = heads(tree.store().listAll(tree.uri(FOLDER)));
    }
    return !laterHeads.containsKey(stamp.writer());
  }

  /** Every state that the stamped copies of one save have been through, newest first. */
  List<Version> versions(List<Copy> stamped) {
    List<Version> versions = new ArrayList<>();
    List<Copy> finished = stamped.stream().filter(this::isFinished).toList();
    if (finished.size() < stamped.size()) {
      versions.add(Version.of(List.of(), Version.UNFINISHED));
    }
    NavigableMap<Long, UploadMetadata> rounds = new TreeMap<>();
    finished.forEach(copy -> rounds.put(round(copy), stamp(copy)));
    for (UploadMetadata last : rounds.descendingMap().values()) {
      List<Copy> files = asOf(last, finished);
      if (!isStageOfUpload(files, last, stamped)) {
        versions.add(Version.of(files, flaw(files, last)));
      }
    }
    return versions;
  }

  /** Of one path's copies, the kept ones that a later copy had replaced by that round. */
  Stream<Copy> replacedBy(long horizon, List<Copy> copies, boolean holesCount) {
    List<Copy> stamped = copies.stream().filter(copy -> copy.stamp() != null).toList();
    long replaced =
        stamped.stream()
            .filter(copy -> isFinished(copy) && (holesCount || copy.kind() != Copy.Kind.HOLE))
            .mapToLong(Rounds::round)
            .filter(round -> round <= horizon)
            .max()
            .orElse(Long.MIN_VALUE);
    // Oldest first, so that a deletion never uncovers an older copy.
    return stamped.stream()
        .filter(copy -> copy.kind() != Copy.Kind.CURRENT && round(copy) < replaced)
        .sorted(Comparator.comparingLong(Rounds::round));
  }

  static long lastRound(Collection<Copy> files) {
    return files.stream()
        .filter(copy -> copy.stamp() != null)
        .mapToLong(Rounds::round)
        .max()
        .orElse(Long.MAX_VALUE);
  }

  /** Only one attempt's files, so that a step that is saved again never borrows from the last. */
  private static List<Copy> asOf(UploadMetadata last, List<Copy> copies) {
    List<Copy> earlier =
        copies.stream()
            .filter(copy -> round(copy) <= last.round())
            .filter(copy -> stamp(copy).writer().attempt() == last.writer().attempt())
            .toList();
    // Tasks that share a folder repeat attempt numbers.
    Map<Integer, Long> starts = new HashMap<>();
    earlier.forEach(
        copy -> starts.merge(copy.member(), stamp(copy).writer().startNanos(), Math::max));
    // A hole is also noted for a file that arrived without the agent hearing so.
    Comparator<Copy> age =
        Comparator.comparingLong(Rounds::round)
            .thenComparing(copy -> copy.kind() != Copy.Kind.HOLE);
    Map<String, Copy> newest = new TreeMap<>();
    earlier.stream()
        .filter(copy -> starts.containsValue(stamp(copy).writer().startNanos()))
        .forEach(copy -> newest.merge(copy.path(), copy, BinaryOperator.maxBy(age)));
    return List.copyOf(newest.values());
  }

  /** The trainer never had just these files: it had written another, which was sent later. */
  private static boolean isStageOfUpload(List<Copy> files, UploadMetadata last, List<Copy> copies) {
    long written = lastWritten(files);
    return copies.stream()
        .filter(copy -> copy.kind() != Copy.Kind.HOLE && round(copy) > last.round())
        .map(Rounds::stamp)
        .anyMatch(
            s -> s.writer().attempt() == last.writer().attempt() && s.writtenNanos() < written);
  }

  private @Nullable String flaw(List<Copy> files, UploadMetadata last) {
    for (Copy file : files) {
      if (file.kind() == Copy.Kind.HOLE) {
        return Version.didNotArrive(file.path());
      }
    }
    long written = lastWritten(files);
    Set<Integer> done = new HashSet<>();
    files.stream().filter(f -> stamp(f).upToNanos() >= written).forEach(f -> done.add(f.member()));
    int members = last.writer().members();
    for (int member = 0; members > 1 && member < members; member++) {
      if (!done.contains(member) && !hasCaughtUp(last.writer(), member, written)) {
        return "member " + member + " had not finished uploading its files";
      }
    }
    return null;
  }

  /** Whether a member of that writer's gang has sent all that it had written by then. */
  private boolean hasCaughtUp(UploadMetadata.Writer peer, int member, long nanos) {
    return !heads.containsKey(peer)
        || heads.entrySet().stream()
            .filter(e -> e.getKey().attempt() == peer.attempt() && e.getKey().member() == member)
            .max(Comparator.comparingLong(e -> e.getKey().startNanos()))
            .filter(e -> e.getValue().upToNanos() >= nanos)
            .isPresent();
  }

  private static Map<UploadMetadata.Writer, Head> heads(List<ObjectInfo> notes) {
    Map<UploadMetadata.Writer, Head> found = new HashMap<>();
    for (ObjectInfo object : notes) {
      UploadMetadata.checkFormat(object);
      Matcher name = HEAD_NAME.matcher(Tree.nameOf(object.uri().name()));
      if (name.matches()) {
        found.merge(
            UploadMetadata.Writer.parse(name.group(1)),
            new Head(Long.parseUnsignedLong(name.group(2)), Long.parseUnsignedLong(name.group(3))),
            (a, b) ->
                new Head(Math.max(a.round(), b.round()), Math.max(a.upToNanos(), b.upToNanos())));
      }
    }
    return found;
  }

  private static long lastWritten(List<Copy> files) {
    return files.stream().mapToLong(file -> stamp(file).writtenNanos()).max().orElse(0);
  }

  private static long round(Copy copy) {
    return stamp(copy).round();
  }

  private static UploadMetadata stamp(Copy copy) {
    return requireNonNull(copy.stamp());
  }
}
