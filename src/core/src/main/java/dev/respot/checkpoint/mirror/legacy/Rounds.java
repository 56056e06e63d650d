package dev.respot.checkpoint.mirror.legacy;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Json;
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
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the agent of release 0.1 leaves, in old folders and from machines that still run it.
 * That agent records no states. It sends files in rounds, gives each object a {@link RoundStamp},
 * notes a hole for a file that did not arrive, and writes {@code sent/WRITER@ROUND-UPTO} when a
 * round is over and it has sent all that was written before UPTO.
 */
public final class Rounds<F extends Rounds.StoredCopy> {
  /** Among the agents' notes. */
  public static final String FOLDER = "sent/";

  /** One version of a file in the bucket. */
  public interface StoredCopy {
    String path();

    ObjectInfo object();

    int member();

    boolean isCurrent();

    /** It only notes that the file did not arrive. */
    boolean isHole();
  }

  /**
   * A save's files as of one round.
   *
   * @param missing a path that did not arrive
   * @param memberBehind a member that had yet to send its files
   */
  public record Sent<F>(
      List<F> files,
      boolean isFinished,
      @Nullable String missing,
      @Nullable Integer memberBehind) {}

  private static final Pattern HEAD_NAME =
      Pattern.compile("((?:\\d{1,9}-){3}\\d{1,19})@(\\d{1,19})-(\\d{1,19})");

  /** A writer's last finished round, and the time up to which it has sent everything. */
  private record Head(long round, long upToNanos) {}

  private final Supplier<List<ObjectInfo>> listAgain;
  private final Map<RoundStamp.Writer, Head> heads;
  private @Nullable Map<RoundStamp.Writer, Head> laterHeads;

  /** The notes must be listed before the tree, so that a finished round is listed in full. */
  public Rounds(List<ObjectInfo> notes, Supplier<List<ObjectInfo>> listAgain) {
    this.listAgain = listAgain;
    this.heads = heads(notes);
  }

  public boolean covers(F copy) {
    return RoundStamp.of(copy.object()) != null;
  }

  public boolean isFinished(F copy) {
    RoundStamp stamp = RoundStamp.of(copy.object());
    if (stamp == null) {
      return true;
    }
    Head head = heads.get(stamp.writer());
    if (head != null) {
      return stamp.round() <= head.round();
    }
    // Either the writer began a moment ago, or the files were copied here without the notes.
    if (laterHeads == null) {
      laterHeads = heads(listAgain.get());
    }
    return !laterHeads.containsKey(stamp.writer());
  }

  /** Every state that the stamped copies of one save have been through, newest first. */
  public List<Sent<F>> versions(List<F> copies) {
    List<F> stamped = copies.stream().filter(this::covers).toList();
    List<Sent<F>> versions = new ArrayList<>();
    List<F> finished = stamped.stream().filter(this::isFinished).toList();
    if (finished.size() < stamped.size()) {
      versions.add(new Sent<>(List.of(), false, null, null));
    }
    NavigableMap<Long, RoundStamp> rounds = new TreeMap<>();
    finished.forEach(copy -> rounds.put(round(copy), stamp(copy)));
    for (RoundStamp last : rounds.descendingMap().values()) {
      List<F> files = asOf(last, finished);
      if (!isStageOfUpload(files, last, stamped)) {
        versions.add(
            new Sent<>(
                files,
                true,
                files.stream().filter(F::isHole).map(F::path).findFirst().orElse(null),
                memberBehind(files, last)));
      }
    }
    return versions;
  }

  /** Of one path's copies, the kept ones that had been replaced by the time of all those saves. */
  public Stream<F> outdated(List<F> copies, List<? extends Collection<F>> saves) {
    long horizon = saves.stream().mapToLong(this::lastRound).min().orElse(Long.MAX_VALUE);
    boolean holesCount = !saves.isEmpty();
    List<F> stamped = copies.stream().filter(this::covers).toList();
    long replaced =
        stamped.stream()
            .filter(copy -> isFinished(copy) && (holesCount || !copy.isHole()))
            .mapToLong(this::round)
            .filter(round -> round <= horizon)
            .max()
            .orElse(Long.MIN_VALUE);
    // Oldest first, so that a deletion never uncovers an older copy.
    return stamped.stream()
        .filter(copy -> !copy.isCurrent() && round(copy) < replaced)
        .sorted(Comparator.comparingLong(this::round));
  }

  private long lastRound(Collection<F> files) {
    return files.stream().filter(this::covers).mapToLong(this::round).max().orElse(Long.MAX_VALUE);
  }

  /** Only one attempt's files, so that a step that is saved again never borrows from the last. */
  private List<F> asOf(RoundStamp last, List<F> copies) {
    List<F> earlier =
        copies.stream()
            .filter(copy -> round(copy) <= last.round())
            .filter(copy -> stamp(copy).writer().attempt() == last.writer().attempt())
            .toList();
    // Tasks that share a folder repeat attempt numbers.
    Map<Integer, Long> starts = new HashMap<>();
    earlier.forEach(
        copy -> starts.merge(copy.member(), stamp(copy).writer().startNanos(), Math::max));
    // A hole is also noted for a file that arrived without the agent hearing so.
    Comparator<F> age = Comparator.comparingLong(this::round).thenComparing(copy -> !copy.isHole());
    Map<String, F> newest = new TreeMap<>();
    earlier.stream()
        .filter(copy -> starts.containsValue(stamp(copy).writer().startNanos()))
        .forEach(copy -> newest.merge(copy.path(), copy, BinaryOperator.maxBy(age)));
    return List.copyOf(newest.values());
  }

  /** The trainer never had just these files: it had written another, which was sent later. */
  private boolean isStageOfUpload(List<F> files, RoundStamp last, List<F> copies) {
    long written = lastWritten(files);
    return copies.stream()
        .filter(copy -> !copy.isHole() && round(copy) > last.round())
        .map(this::stamp)
        .anyMatch(
            s -> s.writer().attempt() == last.writer().attempt() && s.writtenNanos() < written);
  }

  private @Nullable Integer memberBehind(List<F> files, RoundStamp last) {
    long written = lastWritten(files);
    Set<Integer> done = new HashSet<>();
    files.stream().filter(f -> stamp(f).upToNanos() >= written).forEach(f -> done.add(f.member()));
    int members = last.writer().members();
    for (int member = 0; members > 1 && member < members; member++) {
      if (!done.contains(member) && !hasCaughtUp(last.writer(), member, written)) {
        return member;
      }
    }
    return null;
  }

  /** Whether a member of that writer's gang has sent all that it had written by then. */
  private boolean hasCaughtUp(RoundStamp.Writer peer, int member, long nanos) {
    return !heads.containsKey(peer)
        || heads.entrySet().stream()
            .filter(e -> e.getKey().attempt() == peer.attempt() && e.getKey().member() == member)
            .max(Comparator.comparingLong(e -> e.getKey().startNanos()))
            .filter(e -> e.getValue().upToNanos() >= nanos)
            .isPresent();
  }

  private static Map<RoundStamp.Writer, Head> heads(List<ObjectInfo> notes) {
    Map<RoundStamp.Writer, Head> found = new HashMap<>();
    for (ObjectInfo object : notes) {
      Json.checkVersion(object);
      Matcher name = HEAD_NAME.matcher(object.uri().lastPart());
      if (name.matches()) {
        found.merge(
            RoundStamp.Writer.parse(name.group(1)),
            new Head(Long.parseUnsignedLong(name.group(2)), Long.parseUnsignedLong(name.group(3))),
            (a, b) ->
                new Head(Math.max(a.round(), b.round()), Math.max(a.upToNanos(), b.upToNanos())));
      }
    }
    return found;
  }

  private long lastWritten(List<F> files) {
    return files.stream().mapToLong(file -> stamp(file).writtenNanos()).max().orElse(0);
  }

  private long round(F copy) {
    return stamp(copy).round();
  }

  private RoundStamp stamp(F copy) {
    return requireNonNull(RoundStamp.of(copy.object()));
  }
}
