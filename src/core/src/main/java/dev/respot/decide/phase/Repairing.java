package dev.respot.decide.phase;

import dev.respot.decide.policy.ElasticRecovery;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.Timings;

/** An elastic task runs on while a lost unit is replaced, within {@code elastic.waitLimit}. */
record Repairing(TaskRecord record, Attempt attempt, Launch launch) implements Live {
  @Override
  public boolean needsSurvey(Observation seen, Timings timings) {
    return Supervision.isSurveyDue(this, timings.surveyEvery(), seen, timings);
  }

  @Override
  public TaskRecord step(Pass pass) {
    TaskRecord watched = Supervision.watch(record, attempt, pass);
    if (!(Phase.of(watched) instanceof Repairing still)) {
      return watched;
    }
    TaskRecord reviewed = Arrival.review(watched, still.launch, pass);
    Launch next = reviewed.next();
    return next != null && Arrival.isUp(reviewed, next, pass.seen())
        ? ElasticRecovery.rejoin(
            reviewed, still.attempt, Arrival.arrived(next, pass.seen()), pass.seen())
        : reviewed;
  }

  @Override
  public TaskRecord request(Pass pass) {
    return Launcher.launch(record, pass);
  }
}
