package dev.respot.decide.effect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.decide.effect.Effect.AppendHistory;
import dev.respot.decide.effect.Effect.DeleteParts;
import dev.respot.decide.effect.Effect.PublishChanges;
import dev.respot.decide.effect.Effect.PublishManifest;
import dev.respot.lifecycle.Backlog;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.TaskId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change's way out of the record. It leaves the outbox once it is in the history. The topic keeps
 * a place of its own in that history, so a topic that fails for hours does not swell the record.
 */
public final class Outbox {
  private static final int MAX_PUBLISHED_AT_ONCE = 200;

  private Outbox() {}

  static Stream<Effect> toStore(Change change) {
    List<Effect> effects = new ArrayList<>();
    if (change.manifest() != null) {
      int attempt = requireNonNull(change.attempt()).number();
      effects.add(new PublishManifest(change.taskId(), attempt, change.manifest()));
    }
    effects.add(new AppendHistory(change));
    if (change.awaits() != null) {
      effects.add(new Effect.AwaitWakeUp(change));
    } else if (change.kind() == Change.Kind.SUCCEEDED) {
      effects.add(new Effect.PublishSuccess(change.taskId(), change.outputsOf()));
    }
    if (change.strandedParts() != null) {
      change.strandedParts().forEach(prefix -> effects.add(new DeleteParts(prefix)));
    }
    return effects.stream();
  }

  /** For what is in the history, given the effects that are done. */
  public static List<Effect> toPublish(TaskRecord record, Set<Effect> done) {
    List<Effect> effects = new ArrayList<>();
    for (Backlog all : backlog(drained(record, done))) {
      Backlog some =
          new Backlog(
              all.task(),
              all.first(),
              Math.min(all.last(), all.first() + MAX_PUBLISHED_AT_ONCE - 1));
      effects.add(new PublishChanges(some, record.outbox().stream().filter(some::holds).toList()));
    }
    return effects;
  }

  /** The record less what those effects have stored or published. */
  public static TaskRecord drained(TaskRecord record, Set<Effect> done) {
    List<Change> stored =
        record.outbox().stream()
            .takeWhile(change -> toStore(change).allMatch(done::contains))
            .toList();
    Map<TaskId, Backlog> backlog = new LinkedHashMap<>();
    Stream.concat(backlog(record).stream(), stored.stream().map(Backlog::of))
        .forEach(more -> backlog.merge(more.task(), more, Backlog::through));
    for (Effect effect : done) {
      if (effect instanceof PublishChanges sent) {
        backlog.computeIfPresent(
            sent.changes().task(), (task, all) -> all.after(sent.changes().last()));
      }
    }
    return record
        .withOutbox(record.outbox().stream().skip(stored.size()).toList())
        .withBacklog(backlog.isEmpty() ? null : List.copyOf(backlog.values()));
  }

  /** The last change in the outbox that is stored and published, with all before it. */
  public static Command.@Nullable Told toldThrough(TaskRecord record, Set<Effect> done) {
    TaskRecord drained = drained(record, done);
    int count = record.outbox().size() - drained.outbox().size();
    return count == 0 || drained.backlog() != null ? null : place(record.outbox().get(count - 1));
  }

  /** The effects that another handler has done, if it got as far as {@code told}. */
  public static Set<Effect> doneThrough(TaskRecord record, Command.@Nullable Told told) {
    int count =
        record.outbox().stream().map(change -> place(change).equals(told)).toList().indexOf(true)
            + 1;
    Set<Effect> done = new HashSet<>();
    record.outbox().stream().limit(count).flatMap(Outbox::toStore).forEach(done::add);
    if (count > 0) {
      backlog(drained(record, done)).forEach(sent -> done.add(new PublishChanges(sent, List.of())));
    }
    return done;
  }

  private static List<Backlog> backlog(TaskRecord record) {
    return requireNonNullElse(record.backlog(), List.of());
  }

  private static Command.Told place(Change change) {
    return new Command.Told(change.uid(), change.sequence());
  }
}
