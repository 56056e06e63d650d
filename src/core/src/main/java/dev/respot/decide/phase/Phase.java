package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;

import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What a task is doing. It is worked out from the record, and never stored. */
public sealed interface Phase permits Waiting, Provisioning, Live, Resting {
  /** Every move that one step, or one request for machines, can make. */
  Map<Class<? extends Phase>, Set<Class<? extends Phase>>> TRANSITIONS =
      Map.of(
          // It is placed; or it cannot be, or its folder is taken.
          Waiting.class, Set.of(Provisioning.class, Resting.class),
          // Its machines come, or are a user's own; or they are refused; or it must not resume.
          Provisioning.class, Set.of(Starting.class, Running.class, Waiting.class, Resting.class),
          // Its command starts, and may have lost a unit since; or the attempt ends.
          Starting.class, Set.of(Running.class, Repairing.class, Stopping.class),
          // A better offer appears; or an elastic task loses a unit; or the attempt ends.
          Running.class, Set.of(Moving.class, Repairing.class, Stopping.class),
          // The move is given up, perhaps for a repair; or the attempt ends, for the move or not.
          Moving.class, Set.of(Running.class, Repairing.class, Stopping.class),
          // The replacement joins, or does not come; or the attempt ends.
          Repairing.class, Set.of(Running.class, Stopping.class),
          // The attempt is closed, with or without the next one's machines; or the task is over.
          Stopping.class, Set.of(Waiting.class, Provisioning.class, Resting.class),
          // Only a person's resume does this.
          Resting.class, Set.of(Waiting.class));

  static Phase of(TaskRecord record) {
    Attempt attempt = record.attempt();
    Launch next = record.next();
    if (attempt == null) {
      if (!record.wantsToRun()) {
        return new Resting(record);
      }
      return next == null ? new Waiting(record) : new Provisioning(record, next);
    } else if (attempt.end() != null) {
      return new Stopping(record, attempt, attempt.end(), requireNonNull(attempt.detectedAt()));
    } else if (attempt.startedAt() == null) {
      return new Starting(record, attempt);
    } else if (next == null) {
      return new Running(record, attempt);
    }
    return next.isHeld() ? new Repairing(record, attempt, next) : new Moving(record, attempt, next);
  }

  TaskRecord record();

  /** What must be observed for {@link #step}, besides the task's units. */
  default Set<Need> needs(Instant now, Timings timings) {
    return Set.of();
  }

  /** Whether, given all else that was seen, the step would use a scan of the checkpoints. */
  default boolean needsScan(Observation seen, Timings timings) {
    return false;
  }

  /** Takes in what was observed. */
  TaskRecord step(DecisionContext context);

  /** Plans new machines, if this phase wants any. It follows the step in the same pass. */
  default TaskRecord request(DecisionContext context) {
    return record();
  }

  /** Whether a task that has just changed, and is now in this phase, is worth a look at once. */
  default boolean mayGoOn(Instant now) {
    return true;
  }

  /** When to look again if no event comes first. A healthy task needs only the sweep. */
  default Stream<Instant> nextLooks(Instant now, Timings timings) {
    return Stream.empty();
  }

  default boolean leadsTo(Phase next) {
    return next.getClass() == getClass()
        || TRANSITIONS.getOrDefault(getClass(), Set.of()).contains(next.getClass());
  }
}
