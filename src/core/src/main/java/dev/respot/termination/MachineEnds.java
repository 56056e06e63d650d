package dev.respot.termination;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Folds all that was said about machines into one row for each end. */
public final class MachineEnds {
  /** Entries about one end, from different sources, are stamped this close together. */
  private static final Duration SAME_END = Duration.ofMinutes(3);

  private MachineEnds() {}

  /** The ends in time order. */
  public static List<TerminationRecord> fold(List<TerminationRecord> terminationRecords) {
    Map<String, List<TerminationRecord>> byMachine =
        terminationRecords.stream()
            .sorted(comparing(TerminationRecord::at).thenComparing(MachineEnds::isRequested))
            .collect(
                Collectors.groupingBy(
                    TerminationRecord::machineKey, TreeMap::new, Collectors.toList()));
    return byMachine.values().stream()
        .flatMap(machine -> foldMachine(machine).stream())
        .sorted(comparing(TerminationRecord::at))
        .toList();
  }

  private static List<TerminationRecord> foldMachine(List<TerminationRecord> inOrder) {
    List<TerminationRecord> ends = new ArrayList<>();
    Map<String, Integer> rowOf = new HashMap<>();
    boolean down = false;
    for (TerminationRecord next : inOrder) {
      Termination end = next.end();
      if (end == null) {
        down = false;
        continue;
      }
      List<String> keys = keys(next, end);
      int last = ends.size() - 1;
      int row = keys.stream().filter(rowOf::containsKey).map(rowOf::get).findFirst().orElse(-1);
      if (row < 0 && down && follows(ends.get(last), next)) {
        row = last;
      }
      if (row < 0 || isOtherAttempt(ends.get(row), next)) {
        row = ends.size();
        ends.add(next);
        down = true;
      } else {
        ends.set(row, merge(ends.get(row), next));
      }
      for (String key : keys) {
        rowOf.put(key, row);
      }
    }
    return ends;
  }

  private static List<String> keys(TerminationRecord terminationRecord, Termination end) {
    return Stream.of(
            end.operation(),
            terminationRecord.attempt() == null ? null : "attempt " + terminationRecord.attempt())
        .filter(Objects::nonNull)
        .toList();
  }

  /** Whether {@code next} is about the end that {@code last} told of, with no start between. */
  private static boolean follows(TerminationRecord last, TerminationRecord next) {
    if (next.attempt() != null) {
      return last.attempt() == null && isClose(last, next);
    }
    if (last.attempt() != null && !endsMachine(reason(last))) {
      // The command ended and the machine lived on, until respot deleted it.
      return reason(next) == Reason.DELETED;
    }
    // Stopping or deleting a machine that has already ended succeeds, and is logged like any other.
    return isRequested(next)
        || (last.attempt() != null && (isClose(last, next) || reason(last) == Reason.UNKNOWN));
  }

  /** The first cause stands, unless it says nothing. */
  private static TerminationRecord merge(TerminationRecord first, TerminationRecord later) {
    Termination end = requireNonNull(first.end());
    boolean explains =
        end.reason() == Reason.UNKNOWN && (later.attempt() != null || !isRequested(later));
    return (explains ? first.withEnd(later.end()) : first)
        .withTask(first.task() != null ? first.task() : later.task())
        .withAttempt(first.attempt() != null ? first.attempt() : later.attempt());
  }

  private static boolean endsMachine(Reason reason) {
    return reason.isCloudsDoing()
        || reason.isRequested()
        || reason == Reason.GUEST_SHUTDOWN
        || reason == Reason.UNKNOWN;
  }

  private static boolean isOtherAttempt(TerminationRecord one, TerminationRecord other) {
    return one.attempt() != null
        && other.attempt() != null
        && !one.attempt().equals(other.attempt());
  }

  private static boolean isClose(TerminationRecord first, TerminationRecord later) {
    return !later.at().isAfter(first.at().plus(SAME_END));
  }

  private static boolean isRequested(TerminationRecord terminationRecord) {
    return terminationRecord.end() != null && reason(terminationRecord).isRequested();
  }

  private static Reason reason(TerminationRecord terminationRecord) {
    return requireNonNull(terminationRecord.end()).reason();
  }
}
