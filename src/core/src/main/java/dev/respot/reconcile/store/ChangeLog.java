package dev.respot.reconcile.store;

import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectStore;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Backlog;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.Journal;
import dev.respot.reconcile.Paths;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Receipts;
import dev.respot.reconcile.TaskHistory;
import dev.respot.reconcile.Terminations;
import dev.respot.task.TaskId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Tells the log, the history and the topic of a task's changes. Doing so twice is harmless. */
public record ChangeLog(
    Ports ports, Journal journal, Paths paths, CapacityLog capacity, Terminations terminations) {
  private static final int LOOK_BACK = 4;

  /** The handler that saved the changes logs them, so each gets one line. */
  public void log(TaskRecord record, List<Change> alreadyLogged) {
    for (Change change : record.outbox()) {
      if (!alreadyLogged.contains(change)) {
        Map<String, String> fields = new LinkedHashMap<>(attributes(change));
        fields.remove("event");
        ports.log().write(severity(change), event(change), change.message(), fields);
      }
    }
  }

  public void publish(Backlog wanted, List<Change> atHand) {
    long count = wanted.last() - wanted.first() + 1;
    String first = paths.change(wanted.task(), wanted.first()).name();
    List<Change> changes =
        atHand.size() == count
            ? atHand
            : journal.list(
                new ObjectStore.Query(paths.history(wanted.task()), false, first, (int) count),
                Change.class);
    List<Message> messages =
        changes.stream()
            .filter(wanted::holds)
            .map(change -> new Message(Json.bytes(change), attributes(change)))
            .toList();
    ports.messages().publish(Messages.Topic.CHANGES, messages);
  }

  public void append(Change change) {
    journal.add(paths.change(change.taskId(), change.sequence()), change);
    if (change.command() != null) {
      new Receipts(ports, paths).accept(change.command(), change.message());
    }
    capacity.post(change);
    if (change.attempt() != null) {
      terminations.addAttempt(change.task(), change.attempt());
    }
    if (change.state().isFinished() && change.kind().name().equals(change.state().name())) {
      ports.store().mark(paths.finished(change.task(), change.at()));
    }
    if (change.kind() == Change.Kind.FAILED) {
      ports.store().mark(paths.failed(change.task(), change.at()));
    }
  }

  /** As of the failure that has that sequence number, whatever has become of the task since. */
  public Optional<String> lastError(TaskId task, long sequence) {
    String first = paths.change(task, Math.max(1, sequence - LOOK_BACK)).name();
    List<Change> latest =
        journal.list(
            new ObjectStore.Query(paths.history(task), false, first, LOOK_BACK), Change.class);
    return TaskHistory.lastErrorIn(
        latest.stream().filter(change -> change.sequence() < sequence).toList());
  }

  private static Map<String, String> attributes(Change change) {
    Map<String, String> attributes = new LinkedHashMap<>();
    attributes.put("event", event(change));
    attributes.put("task", change.task());
    attributes.put("state", change.state().name());
    AttemptSummary attempt = change.attempt();
    if (attempt != null && attempt.end() != null) {
      attributes.put("attempt", Integer.toString(attempt.number()));
      attributes.put("zone", attempt.zone().name());
      attributes.put("reason", attempt.end().reason().name());
    }
    if (change.placement() != null) {
      attributes.put("zone", change.placement().zone().name());
    }
    if (change.refusal() != null) {
      attributes.put("reason", change.refusal().reason().name());
    }
    return attributes;
  }

  private static String event(Change change) {
    return change.kind().name().toLowerCase(Locale.ROOT);
  }

  private static Log.Severity severity(Change change) {
    return switch (change.kind()) {
      case FAILED -> Log.Severity.ERROR;
      case PAUSED, DEADLINE_AT_RISK, FALLING_BACK, LONG_WAIT, STARTING_OVER, CHECKPOINT_SET_ASIDE ->
          Log.Severity.WARNING;
      default -> Log.Severity.INFO;
    };
  }
}
