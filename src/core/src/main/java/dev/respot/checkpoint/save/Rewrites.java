package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Entry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Learns from a folder's states which files the trainer writes together, and so finds a save that
 * has rewritten only some of them. Two files go together if their writes come in pairs.
 */
public final class Rewrites {
  /** This many of a file's last writes must each have had a partner. */
  private static final int SAVES_COMPARED = 3;

  /** The last few files to be written are the ones that may still wait for a partner. */
  private static final int LAST_WRITTEN = 8;

  private static final long SLACK_NANOS = 1_000_000_000L;

  /** One write of a file, and the index of the first state that showed it. */
  private record Write(String key, Entry entry, int state) {
    long at() {
      return entry.written();
    }
  }

  /** The writes of two files in one save. */
  private record Pair(Write first, Write second) {
    /**
     * So close a write shows that the states began inside a save, and the pairs are out of step.
     */
    boolean isEndedBy(Write next) {
      return 4 * (next.at() - second.at()) < second.at() - first.at();
    }

    /** Whether the next two, out of order and far apart, end one save and begin another. */
    boolean isBrokenBy(Write one, Write other) {
      long excess = other.at() - one.at() - 2 * (second.at() - first.at());
      boolean isOneMachine = one.entry().member() == other.entry().member();
      return !first.key().equals(one.key())
          && excess > 0
          && (2 * (other.at() - one.at()) > one.at() - second.at()
              || (isOneMachine && excess > SLACK_NANOS));
    }
  }

  private final Map<String, List<Write>> byKey = new TreeMap<>();
  private long lastWritten;

  /**
   * Reads the entries of each state, the newest state first.
   *
   * @param key the same for each save's version of a file, and ending in its path if it is
   *     overwritten in place; empty for files that do not count
   */
  public Rewrites(List<List<Entry>> newestFirst, Function<Entry, Optional<String>> key) {
    List<List<Entry>> states = new ArrayList<>(newestFirst);
    Collections.reverse(states);
    Set<List<Object>> met = new HashSet<>();
    for (int i = 0; i < states.size(); i++) {
      // One look shows no more than the last write of each.
      Map<String, Write> shown = new HashMap<>();
      for (Entry entry :
          states.get(i).stream().sorted(Comparator.comparingLong(Entry::written)).toList()) {
        if (met.add(List.of(entry.path(), entry.member(), entry.written()))) {
          int state = i;
          key.apply(entry).ifPresent(own -> shown.put(own, new Write(own, entry, state)));
        }
      }
      shown.values().stream().sorted(Comparator.comparingLong(Write::at)).forEach(this::add);
    }
  }

  /**
   * Why the last save is unfinished, if it is.
   *
   * @param isNumberedAsIt holds for files whose names show that they are of that save
   */
  public Optional<String> unfinished(Predicate<Entry> isNumberedAsIt) {
    return byKey.values().stream()
        .sorted(Comparator.comparingLong((List<Write> writes) -> newest(writes).at()).reversed())
        .limit(LAST_WRITTEN)
        .flatMap(
            own ->
                byKey.values().stream()
                    .filter(other -> newest(other).at() <= newest(own).at() && !other.equals(own))
                    .filter(
                        other ->
                            !Stream.of(own, other)
                                .map(writes -> newest(writes).entry())
                                .allMatch(isNumberedAsIt))
                    .filter(other -> awaits(own, other))
                    .map(
                        other ->
                            "%s was written anew, but not %s, which earlier saves wrote with it"
                                .formatted(
                                    newest(own).entry().path(),
                                    describe(newest(other).entry(), newest(own).entry()))))
        .findFirst();
  }

  private static String describe(Entry awaited, Entry written) {
    return awaited.member() == written.member()
        ? awaited.path()
        : "member " + awaited.member() + "'s " + awaited.path();
  }

  /** A file that was seen again while it grew was written once. */
  private void add(Write write) {
    List<Write> writes = byKey.computeIfAbsent(write.key(), key -> new ArrayList<>());
    Entry last = writes.isEmpty() ? null : newest(writes).entry();
    if (last != null && last.path().equals(write.entry().path())) {
      boolean isNumbered = !write.key().endsWith(last.path());
      boolean hasGrown =
          last.busy()
              ? last.size() < write.entry().size()
              : last.size() < write.entry().size() * 0.9 && last.written() >= lastWritten;
      if (isNumbered || hasGrown) {
        writes.remove(writes.size() - 1);
      }
    }
    writes.add(write);
    lastWritten = Math.max(lastWritten, write.at());
  }

  /** Whether the last write of {@code own} has no partner, as the ones before it had. */
  private static boolean awaits(List<Write> own, List<Write> other) {
    // A file that was done with before this one began is a setting, or an earlier training's.
    boolean wasDone =
        newest(other).at() < own.get(0).at()
            && other.get(0).entry().member() == own.get(0).entry().member();
    if (own.size() < 2 || wasDone) {
      return false;
    }
    String key = own.get(0).key();
    List<Write> writes =
        Stream.concat(own.stream(), other.stream())
            .sorted(Comparator.comparingLong(Write::at))
            .toList();
    List<Boolean> paired = new ArrayList<>();
    Write waiting = null;
    Pair last = null;
    for (Write write : writes) {
      if (waiting == null) {
        waiting = write;
      } else if (waiting.key().equals(write.key())) {
        // If one look showed both files changed, the partner may have been overwritten unseen.
        if (waiting.key().equals(key)
            && other.stream().noneMatch(o -> o.state() == write.state() && o.at() >= write.at())) {
          paired.add(false);
        }
        waiting = write;
      } else if (last != null && last.isBrokenBy(waiting, write)) {
        if (waiting.key().equals(key)) {
          paired.add(false);
        }
        waiting = write;
      } else {
        paired.add(true);
        last = new Pair(waiting, write);
        waiting = null;
      }
    }
    return waiting != null
        && waiting.key().equals(key)
        && !paired.isEmpty()
        && (last == null || !last.isEndedBy(waiting))
        && !paired
            .subList(Math.max(0, paired.size() - SAVES_COMPARED), paired.size())
            .contains(false);
  }

  private static Write newest(List<Write> writes) {
    return writes.get(writes.size() - 1);
  }
}
