package dev.respot.store;

import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import dev.respot.record.Change;
import dev.respot.record.TaskHistory;
import dev.respot.record.TaskRecord;
import dev.respot.store.legacy.SingleChanges;
import dev.respot.task.TaskId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Each task's changes, in pages that are written once. Two handlers may write pages that overlap. A
 * page is named by its last change, and every change before that one is in the history too.
 */
public record HistoryStore(Ports ports, Paths paths) {
  /** The sweep is not held up for long, and the next one takes the rest. */
  private static final int MAX_PUBLISHED_IN_A_SWEEP = 500;

  /** Some of one task's changes, in order. */
  public record Page(List<Change> changes) {}

  /** If the topic fails, the page is set aside for the sweep, so that no task waits for that. */
  public void append(List<Change> changes) {
    Page page = new Page(changes);
    Change last = changes.get(changes.size() - 1);
    try {
      publish(page);
    } catch (CloudFault fault) {
      ports
          .log()
          .write(
              Log.Severity.WARNING,
              "action_failed",
              fault.getMessage(),
              Map.of("task", last.task()));
      documents().add(paths.unpublished(last.taskId(), last.sequence()), page);
    }
    documents().add(paths.historyPage(last.taskId(), last.sequence()), page);
  }

  /** Sends the topic what it has missed. Throws if it still fails. */
  public void publishMissed() {
    ObjectStore.Query first =
        new ObjectStore.Query(paths.unpublished(), false, "", MAX_PUBLISHED_IN_A_SWEEP);
    for (ObjectInfo object : ports.store().list(first).objects()) {
      try {
        documents().open(object, Page.class).ifPresent(this::publish);
      } catch (BadInput damaged) {
        ports.log().write(Log.Severity.ERROR, "record_damaged", damaged.getMessage(), Map.of());
      }
      ports.store().delete(object.uri(), object.generation());
    }
  }

  private void publish(Page page) {
    ports
        .messages()
        .publish(
            Messages.Topic.CHANGES,
            page.changes().stream()
                .map(change -> new Message(Json.bytes(change), ChangeLog.attributes(change)))
                .toList());
  }

  /**
   * The record less the changes in its outbox that another handler has delivered. A record that was
   * restored from an earlier version uses its numbers again, so the times must agree too.
   */
  public TaskRecord withoutDelivered(TaskRecord record) {
    Map<TaskId, List<Change>> stored = new HashMap<>();
    return record.withOutbox(
        record.outbox().stream()
            .filter(
                change ->
                    stored
                        .computeIfAbsent(
                            change.taskId(),
                            task -> changesAfter(task, change.sequence() - 1, List.of()))
                        .stream()
                        .noneMatch(
                            it ->
                                it.sequence() == change.sequence() && it.at().equals(change.at())))
            .toList());
  }

  /** The record must have been loaded first: a change leaves its outbox only once it is stored. */
  public TaskHistory readAfter(TaskRecord record, long sequence) {
    return new TaskHistory(
        record,
        changesAfter(record.id(), sequence, record.outbox()).stream()
            .filter(change -> change.sequence() <= record.changes())
            .toList());
  }

  /** Every task that has had that name. */
  public List<TaskId> runsOf(String name) {
    return ports.store().listFolder(paths.histories().resolve(name)).folders().stream()
        .map(folder -> new TaskId(name, folder.lastPart()))
        .toList();
  }

  /** In order, each once, from the history and from that outbox. */
  public List<Change> changesAfter(TaskId task, long sequence, List<Change> outbox) {
    Map<Long, Change> changes = new TreeMap<>();
    Stream.concat(objectsAfter(task, sequence).stream().flatMap(this::changesIn), outbox.stream())
        .filter(change -> change.taskId().equals(task) && change.sequence() > sequence)
        .forEach(change -> changes.put(change.sequence(), change));
    return List.copyOf(changes.values());
  }

  private Stream<Change> changesIn(ObjectInfo object) {
    return paths.lastChangeIn(object.uri()).isPresent()
        ? documents().open(object, Page.class).stream().flatMap(page -> page.changes().stream())
        : SingleChanges.open(documents(), object).stream();
  }

  private List<ObjectInfo> objectsAfter(TaskId task, long sequence) {
    String first = paths.historyPage(task, sequence + 1).name();
    return ports
        .store()
        .list(new ObjectStore.Query(paths.history(task), false, first, Integer.MAX_VALUE))
        .objects();
  }

  private DocumentStore documents() {
    return new DocumentStore(ports.store());
  }
}
