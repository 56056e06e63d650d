package dev.respot.sim.backend;

import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloudmodel.BatchJobs;
import dev.respot.cloudmodel.VmName;
import dev.respot.deployment.Deployment;
import dev.respot.machine.BatchSpec;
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
  UnitStatus observe(Unit unit) {
    return jobs.get(unit.name()).map(ModelBatch::unitStatus).orElse(UnitStatus.of(Presence.ABSENT));
  }

  private static UnitStatus unitStatus(BatchJobs.Job job) {
    Reason reason =
        Objects.equals(job.exitCode(), BatchJobs.PREEMPTED) ? Reason.PREEMPTED : Reason.HOST_ERROR;
    return switch (job.state()) {
      case SCHEDULED ->
          UnitStatus.of(Presence.PENDING)
              .withRefusal(job.shortage() == null ? null : refusal(job.shortage()));
      case RUNNING -> UnitStatus.of(Presence.UP);
      case DELETION_IN_PROGRESS -> UnitStatus.of(Presence.STOPPING);
      case FAILED ->
          UnitStatus.of(Presence.STOPPED)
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
