package dev.respot.record;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Boot;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.deployment.Settings;
import dev.respot.machine.MachineSpec;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whom a unit is requested for. A repeated request must not change, though the task may have. */
public record Requester(
    @Nullable String serviceAccount,
    Map<String, String> labels,
    boolean needsDocker,
    String reportKey) {
  public static Requester of(TaskRecord record) {
    TaskSpec spec = record.spec();
    return new Requester(
        spec.serviceAccount(), spec.labels(), spec.program().image() != null, record.reportKey());
  }

  public Boot boot(
      Settings settings,
      TaskId task,
      MachineSpec machine,
      Duration queueLimit,
      @Nullable ResumePoint resume) {
    return new Boot(
        task,
        requireNonNull(serviceAccount),
        labels,
        needsDocker,
        settings.paths().orders(task),
        settings.paths().reports(task),
        reportKey,
        settings.timings().agentPoll(),
        queueLimit,
        resume,
        machine.devices() == MachineSpec.Devices.GPU,
        machine.usesLocalSsd());
  }
}
