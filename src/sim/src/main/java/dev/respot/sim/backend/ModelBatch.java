package dev.respot.sim.backend;

import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.cloud.Deployment;
import dev.respot.sim.model.BatchJobs;
import dev.respot.sim.model.VmName;
import dev.respot.task.BatchSpec;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Objects;

/** Batch jobs. */
public final class ModelBatch extends ModelBackend<BatchSpec> {
  private final BatchJobs jobs;

  public ModelBatch(BatchJobs jobs, Deployment deployment) {
    super(deployment, BatchSpec.BACKEND, BatchSpec.class);
    this.jobs = jobs;
  }

  @Override
  public Shape shape(BatchSpec spec) {
    return new Shape(1, false, null, null);
  }

  @Override
  Sighting observe(Unit unit) {
    return jobs.get(unit.name()).map(ModelBatch::sighting).orElse(Sighting.of(Presence.ABSENT));
  }

  private static Sighting sighting(BatchJobs.Job job) {
    Reason reason =
        Objects.equals(job.exitCode(), BatchJobs.PREEMPTED) ? Reason.PREEMPTED : Reason.HOST_ERROR;
    return switch (job.state()) {
      case SCHEDULED ->
          Sighting.of(Presence.PENDING)
              .withRefusal(job.shortage() == null ? null : refusal(job.shortage()));
      case RUNNING -> Sighting.of(Presence.UP);
      case DELETION_IN_PROGRESS -> Sighting.of(Presence.STOPPING);
      case FAILED ->
          Sighting.of(Presence.STOPPED)
              .withEnd(Termination.of(reason, job.changedAt(), "exit code " + job.exitCode()));
    };
  }

  @Override
  public Outcome ensure(BatchSpec spec, Unit unit, Boot boot) {
    return answer(
        () ->
            jobs.create(
                BatchJobs.Job.wanted(
                    VmName.of(unit), unit.capacity(), labels(), script(unit, boot), null)));
  }

  @Override
  public Outcome release(Unit unit) {
    return answer(() -> jobs.delete(unit.name()));
  }

  @Override
  List<Unit> owned() {
    return jobs.all().stream()
        .filter(job -> owns(job.labels()))
        .map(job -> listed(job.name()))
        .toList();
  }
}
