package dev.respot.decide.phase;

import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.Timings;
import java.time.Instant;

/** Its command runs. A preemption is noticed here, by {@link Supervision}. */
record Running(TaskRecord record, Attempt attempt) implements Live {
  @Override
  public boolean needsSurvey(Observation seen, Timings timings) {
    return Supervision.isSurveyDue(this, timings.surveyEvery(), seen, timings);
  }

  @Override
  public TaskRecord step(Pass pass) {
    return Supervision.watch(record, attempt, pass);
  }

  @Override
  public TaskRecord request(Pass pass) {
    return record.spec().isPlanned() && attempt.troubleSince() == null
        ? Launcher.move(record, pass)
        : record;
  }

  @Override
  public boolean mayGoOn(Instant now) {
    return !record.wantsToRun();
  }
}
