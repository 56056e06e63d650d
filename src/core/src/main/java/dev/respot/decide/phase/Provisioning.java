package dev.respot.decide.phase;

import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.SurveyOutage;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.Timings;
import java.time.Instant;

/**
 * Its machines are requested. They get the queue's time limit to come, and a survey gets its own.
 */
record Provisioning(TaskRecord record, Launch launch) implements Phase {
  @Override
  public boolean needsSurvey(Observation seen, Timings timings) {
    return !record.budgets().isBackingOff(seen.now()) && Arrival.isUp(record, launch, seen);
  }

  @Override
  public TaskRecord step(Pass pass) {
    Observation seen = pass.seen();
    TaskRecord reviewed = Arrival.review(record, launch, pass);
    Launch next = reviewed.next();
    if (next == null) {
      return reviewed;
    } else if (next.units().stream().anyMatch(unit -> seen.of(unit).showsLossOf(unit))) {
      return Arrival.beginLost(reviewed, next, seen);
    } else if (!needsSurvey(seen, pass.timings())) {
      return reviewed;
    }
    TaskRecord noted = SurveyOutage.note(reviewed, seen);
    if (seen.isSurveyed()) {
      return Arrival.begin(noted, next, seen);
    }
    String message =
        "The checkpoints cannot be read, so the task waits without machines until they can.";
    return SurveyOutage.isLong(noted, seen, pass.timings())
        ? Cleanup.withdraw(noted, seen).tell(Kind.LONG_WAIT, pass.now(), message)
        : noted;
  }

  @Override
  public TaskRecord request(Pass pass) {
    return record.budgets().isBackingOff(pass.now()) ? record : Launcher.launch(record, pass);
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return launch.units().stream().noneMatch(unit -> unit.requestedAt().equals(now));
  }
}
