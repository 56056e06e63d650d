package dev.respot.reconcile;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Boot;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Deployment;
import dev.respot.lifecycle.Queueing;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.MachineSpec;
import dev.respot.task.TaskSpec;
import dev.respot.task.Timings;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a deployment allows, and how it is timed.
 *
 * @param projects where tasks may run; the deployment's own is always among them
 * @param serviceAccounts what tasks may run as; the training account is always among them
 */
public record Settings(
    Deployment deployment, Set<String> projects, Set<String> serviceAccounts, Timings timings) {
  public Settings {
    projects = including(projects, deployment.project());
    serviceAccounts = including(serviceAccounts, deployment.trainingAccount());
  }

  public Paths paths() {
    return new Paths(deployment);
  }

  /** For the task's next launch. */
  public Boot boot(TaskRecord record) {
    return boot(
        record, record.next() == null ? Capacity.SPOT : record.next().placement().capacity());
  }

  Boot boot(TaskRecord record, Capacity capacity) {
    TaskSpec spec = record.spec();
    return new Boot(
        record.id(),
        requireNonNull(spec.serviceAccount()),
        spec.labels(),
        spec.program().image() != null,
        paths().orders(record.id()),
        paths().reports(record.id()),
        record.reportKey(),
        timings.agentPoll(),
        Queueing.limit(spec, capacity, timings),
        record.progress().latest(),
        spec.machine().devices() == MachineSpec.Devices.GPU);
  }

  private static Set<String> including(Set<String> listed, String own) {
    Set<String> all = new TreeSet<>(listed);
    all.add(own);
    return Collections.unmodifiableSet(all);
  }
}
