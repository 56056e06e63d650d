package dev.respot.sim;

import dev.respot.cloud.ObjectUri;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The rules that must hold as time passes: nothing waits in silence, and waiting is cheap. */
final class Watchdog {
  /** Longer than a frozen handler and the waits for a machine that is never seen to stop. */
  static final Duration PATIENCE = Duration.ofMinutes(70);

  private static final Duration WINDOW = Duration.ofMinutes(10);
  private static final int CALLS_FOR_A_CHANGE = 100;

  /** A change that the topic refused is published, and notified of, in a later window. */
  private static final int CALLS_FOR_A_PUBLISHED_CHANGE = 10;

  private static final int CALLS_A_MINUTE_FOR_A_TASK = 40;
  private static final int CALLS_A_MINUTE_FOR_SWEEPS = 8;

  /** Pub/Sub delivers a command again for as long as storage is out. */
  private static final int CALLS_A_MINUTE_FOR_AN_UNANSWERED_COMMAND = 12;

  private final World world;
  private final Map<TaskId, Instant> stoppingSince = new HashMap<>();
  private final Set<TaskId> unsettled = new HashSet<>();
  private final Map<TaskId, Long> changes = new HashMap<>();
  private final Set<ObjectUri> unanswered = new HashSet<>();
  private Instant windowBegan;
  private long callsBefore;
  private long changesBefore;
  private long publishedBefore;
  private boolean isFirstWindow = true;

  Watchdog(World world) {
    this.world = world;
    beginWindow();
  }

  /** Call it every minute or so, once the faults have stopped. */
  void check() {
    look(records(world));
    Duration passed = Duration.between(windowBegan, world.time.instant());
    if (passed.compareTo(WINDOW) >= 0) {
      long calls = world.network.calls().get() - callsBefore;
      long allowed =
          CALLS_FOR_A_CHANGE * (changeCount() - changesBefore)
              + CALLS_FOR_A_PUBLISHED_CHANGE * (publishedCount() - publishedBefore)
              + (passed.toMinutes() + 1)
                  * (CALLS_A_MINUTE_FOR_A_TASK * (long) unsettled.size()
                      + CALLS_A_MINUTE_FOR_AN_UNANSWERED_COMMAND * (long) unanswered.size()
                      + CALLS_A_MINUTE_FOR_SWEEPS * (long) world.installations.size());
      // Messages that were late in the time of faults still arrive in the first window.
      if (calls > allowed && !isFirstWindow) {
        throw new Violation(
            "%d tasks made %d calls in %s, and their budget is %d"
                .formatted(unsettled.size(), calls, passed, allowed));
      }
      isFirstWindow = false;
      beginWindow();
    }
  }

  private void look(List<TaskRecord> records) {
    Instant now = world.time.instant();
    for (Installation installation : world.installations) {
      Stream.concat(
              installation.sent.stream().map(request -> request.id()),
              installation.deletions.stream())
          .map(installation.settings.paths()::receipt)
          .filter(receipt -> world.buckets.stat(receipt).isEmpty())
          .forEach(unanswered::add);
    }
    for (TaskRecord record : records) {
      changes.put(record.id(), record.changes());
      if (!record.isSettled()) {
        unsettled.add(record.id());
      }
      if (record.wantsToRun() || record.state().isAtRest()) {
        stoppingSince.remove(record.id());
      } else if (now.isAfter(
          stoppingSince.computeIfAbsent(record.id(), any -> now).plus(PATIENCE))) {
        throw new Violation(record.id().name() + " has long been on its way to " + record.goal());
      }
    }
  }

  private void beginWindow() {
    windowBegan = world.time.instant();
    callsBefore = world.network.calls().get();
    unsettled.clear();
    unanswered.clear();
    look(records(world));
    changesBefore = changeCount();
    publishedBefore = publishedCount();
  }

  private long publishedCount() {
    return world.installations.stream()
        .flatMap(each -> each.messages.changes.values().stream())
        .mapToLong(Map::size)
        .sum();
  }

  private long changeCount() {
    return changes.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Call it when the backends have been out for {@link #PATIENCE}. */
  static void checkOutageIsReported(World world) {
    for (TaskRecord record : records(world)) {
      TaskRecord.Unobserved unobserved = record.unobserved();
      boolean hasOldUnit =
          record.units().stream()
              .anyMatch(
                  unit ->
                      unit.requestedAt()
                          .isBefore(world.time.instant().minus(WINDOW.multipliedBy(2))));
      if (hasOldUnit && (unobserved == null || !unobserved.reported())) {
        throw new Violation(record.id().name() + " has not said that its machines cannot be seen");
      }
    }
  }

  private static List<TaskRecord> records(World world) {
    return world.installations.stream()
        .flatMap(each -> each.queries.all().records().stream())
        .toList();
  }
}
