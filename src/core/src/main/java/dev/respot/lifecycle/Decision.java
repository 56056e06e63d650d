package dev.respot.lifecycle;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Shape;
import dev.respot.task.Timings;
import java.time.Instant;

/** Turns a record and an observation into the next record. It does no I/O and reads no clock. */
public final class Decision {
  /** What a decision depends on besides the task and the world. */
  public record Setting(String deploymentId, Shape shape, Timings timings) {}

  private Decision() {}

  /** Whether {@link #decide} would use a survey of the checkpoints, which costs requests. */
  public static boolean needsSurvey(TaskRecord record, Observation seen, Timings timings) {
    Attempt attempt = record.attempt();
    if (attempt == null) {
      return Arrival.isReady(record, seen);
    } else if (attempt.end() != null) {
      return Closing.hasStopped(attempt, seen);
    }
    // A routine look must not delay a relaunch.
    return record.spec().checkpoints() != null
        && attempt.startedAt() != null
        && record.wantsToRun()
        && !new Diagnosis(attempt, seen, timings).isTroubled()
        && ((Moving.isUnderWay(record)
                && seen.isPast(
                    requireNonNullElse(record.progress().surveyedAt(), attempt.beganAt()),
                    timings.poll()))
            || seen.isPast(
                requireNonNullElse(record.progress().surveyedAt(), attempt.beganAt()),
                timings.surveyEvery())
            || Watching.checkpointDueAt(record)
                .filter(due -> !seen.now().isBefore(due))
                .isPresent());
  }

  public static TaskRecord decide(TaskRecord before, Observation seen, Setting setting) {
    Timings timings = setting.timings();
    TaskRecord record = Cleanup.confirm(before, seen);
    record = LateEvidence.correct(record, seen);
    TaskRecord heard = Witness.hear(record, seen);
    // This survey took the saves of an attempt that started over for the task's own.
    if (!heard.progress().equals(record.progress())) {
      seen = seen.withFindings(null);
    }
    record = Watching.watch(heard, seen, timings);
    // An end is saved, and the orders revoked, before anything rests on the attempt's having
    // stopped.
    if (before.attempt() != null && before.attempt().end() != null) {
      record = Closing.close(record, seen, setting);
    }
    record = Arrival.review(record, seen, Arrival.isReady(before, seen), timings);
    record = Launching.launch(record, seen, setting);
    return announce(before, Cleanup.ask(record, seen.now(), timings), seen.now());
  }

  /** Tells of a task's coming to rest, which any stage or command may bring about. */
  static TaskRecord announce(TaskRecord before, TaskRecord record, Instant now) {
    if (record.state() == before.state()) {
      return record;
    }
    return switch (record.state()) {
      case PAUSED, SUCCEEDED, FAILED, CANCELLED ->
          record.tell(Change.Kind.valueOf(record.state().name()), now, record.goalWhy());
      case WAITING, RUNNING -> record;
    };
  }
}
