package dev.respot.decide.phase;

import dev.respot.decide.policy.Cleanup;
import dev.respot.decide.policy.ScanOutage;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Change.Kind;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import java.time.Instant;

/** Its machines are requested. They get the queue's time limit to come, and a scan gets its own. */
record Provisioning(TaskRecord record, Launch launch) implements Phase {
  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return !record.budgets().isBackingOff(seen.now()) && LaunchTracker.isUp(record, launch, seen);
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    Observation seen = context.seen();
    TaskRecord reviewed = LaunchTracker.review(record, launch, context);
    Launch next = reviewed.next();
    if (next == null) {
      return reviewed;
    } else if (next.units().stream().anyMatch(unit -> seen.of(unit).showsLossOf(unit))) {
      return LaunchTracker.beginLost(reviewed, next, seen);
    } else if (!needsScan(seen, context.timings())) {
      return reviewed;
    }
    TaskRecord noted = ScanOutage.note(reviewed, seen);
    if (seen.isScanned()) {
      return LaunchTracker.begin(noted, next, seen);
    }
    String message =
        "The checkpoints cannot be read, so the task waits without machines until they can.";
    return ScanOutage.isLong(noted, seen, context.timings())
        ? Cleanup.withdraw(noted, seen).emit(Kind.LONG_WAIT, context.now(), message)
        : noted;
  }

  @Override
  public TaskRecord request(DecisionContext context) {
    return record.budgets().isBackingOff(context.now()) ? record : Launcher.launch(record, context);
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return launch.units().stream().noneMatch(unit -> unit.requestedAt().equals(now));
  }
}
