package dev.respot.decide.effect;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.respot.decide.effect.Effect.AppendHistory;
import dev.respot.decide.effect.Effect.DeleteParts;
import dev.respot.decide.effect.Effect.PublishManifest;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Delivers a record's changes. A change enters the history last, when its other effects are done.
 * So the end of the history is the one cursor: it tells any handler how far delivery has come.
 */
public final class Outbox {
  private Outbox() {}

  static Stream<Effect> effectsOf(Change change) {
    List<Effect> effects = new ArrayList<>();
    if (change.manifest() != null) {
      int attempt = requireNonNull(change.attempt()).number();
      effects.add(new PublishManifest(change.taskId(), attempt, change.manifest()));
    }
    effects.add(new Effect.IndexChange(change));
    if (change.awaits() != null) {
      effects.add(new Effect.AwaitWakeUp(change));
    } else if (change.kind() == Change.Kind.SUCCEEDED) {
      effects.add(new Effect.PublishSuccess(change.taskId(), change.outputsOf()));
    }
    if (change.strandedParts() != null) {
      change.strandedParts().forEach(prefix -> effects.add(new DeleteParts(prefix)));
    }
    TaskId resumable = change.wasResumable();
    if (resumable != null) {
      long through = resumable.equals(change.taskId()) ? change.sequence() - 1 : Long.MAX_VALUE;
      effects.add(new Effect.UnmarkResumable(resumable, through));
    }
    return effects.stream();
  }

  /** Such a task must look once more after it has asked, in case it asked too late. */
  public static boolean asksToBeWoken(TaskRecord record) {
    return record.outbox().stream().anyMatch(change -> change.awaits() != null);
  }

  /** For the first changes whose other effects are among those that are done. */
  public static List<Effect> toAppend(TaskRecord record, Set<Effect> done) {
    return record.outbox().stream()
        .takeWhile(change -> effectsOf(change).allMatch(done::contains))
        .collect(groupingBy(Change::taskId, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .<Effect>map(AppendHistory::new)
        .toList();
  }

  /** The record less the changes and the charges that those effects have delivered. */
  public static TaskRecord drained(TaskRecord record, Set<Effect> done) {
    List<Change> left = new ArrayList<>(record.outbox());
    for (Effect effect : done) {
      if (effect instanceof AppendHistory appended) {
        left.removeAll(appended.changes());
      }
    }
    return record
        .withOutbox(List.copyOf(left))
        .owing(record.eachCharge().filter(charge -> !done.contains(new Effect.PostCharge(charge))));
  }
}
