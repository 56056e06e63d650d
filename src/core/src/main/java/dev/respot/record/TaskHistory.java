package dev.respot.record;

import dev.respot.record.Change.Kind;
import dev.respot.task.TaskState;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** A task's record with everything that has happened to it. */
public record TaskHistory(TaskRecord record, List<Change> changes) {
  private static final Set<Kind> GOING_ON =
      Set.of(Kind.COMMAND_ACCEPTED, Kind.LAUNCHING, Kind.LAUNCH_REFUSED);

  /** In order, with late corrections applied, and the live one last. */
  public List<AttemptSummary> attempts() {
    Map<Integer, AttemptSummary> attempts = new TreeMap<>();
    for (Change change : changes) {
      if (change.attempt() != null) {
        attempts.put(change.attempt().number(), change.attempt());
      }
    }
    if (record.attempt() != null) {
      attempts.put(record.attempt().number(), AttemptSummary.of(record.attempt(), record.spec()));
    }
    return List.copyOf(attempts.values());
  }

  /** What the attempt that failed the task printed last, if that says anything. */
  public Optional<String> lastError() {
    return record.state() == TaskState.FAILED ? lastErrorIn(changes) : Optional.empty();
  }

  /**
   * As above, from a failed task's latest changes. An attempt that it went on from did not fail it.
   */
  public static Optional<String> lastErrorIn(List<Change> changes) {
    AttemptSummary last = null;
    for (Change change : changes) {
      AttemptSummary attempt = change.attempt();
      if (change.kind() == Kind.ATTEMPT_ENDED
          || (attempt != null && last != null && attempt.number() == last.number())) {
        last = attempt;
      } else if (GOING_ON.contains(change.kind()) && !change.state().isAtRest()) {
        last = null;
      }
    }
    return Optional.ofNullable(last).map(AttemptSummary::end).flatMap(Termination::errorLine);
  }

  public List<Change> refusals() {
    return changes.stream().filter(change -> change.refusal() != null).toList();
  }
}
