package dev.respot.deployment;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.ObjectUri;
import dev.respot.machine.GkeSpec;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Policy;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What a deployment allows, and how it is timed.
 *
 * @param projects where tasks may run; the deployment's own is always among them
 * @param serviceAccounts what tasks may run as; the training account is always among them
 * @param hasCheckpointBucket Terraform has made it; a bucket that only has its name may be anyone's
 */
public record Settings(
    Deployment deployment,
    Set<String> projects,
    Set<String> serviceAccounts,
    boolean hasCheckpointBucket,
    Timings timings) {
  public Settings {
    projects = including(projects, deployment.project());
    serviceAccounts = including(serviceAccounts, deployment.trainingAccount());
  }

  public Paths paths() {
    return new Paths(deployment);
  }

  /** The task with its project and service account filled in. */
  public TaskSpec withDefaults(TaskSpec written) {
    return written
        .withProject(requireNonNullElse(written.project(), deployment.project()))
        .withServiceAccount(
            requireNonNullElse(written.serviceAccount(), deployment.trainingAccount()));
  }

  /**
   * The task with a folder of its own, if its file names none. Without a bucket it keeps nothing.
   *
   * @param before the task whose work this one goes on with
   */
  public TaskSpec withFolder(TaskSpec spec, TaskId task, @Nullable TaskSpec before) {
    CheckpointSpec written = spec.checkpoints();
    if (written == null || spec.namesFolder()) {
      return spec;
    }
    ObjectUri folder =
        before != null && before.checkpoints() != null && !before.namesFolder()
            ? before.checkpoints().uri()
            : deployment.folderOf(task.path());
    // A machine that joins a running command would seem to have deleted its forerunner's files.
    Policy.Elastic elastic = spec.policy().elastic();
    boolean isMirrored =
        !written.isAutomatic()
            || elastic == null
            || !elastic.keepRunning()
            || GkeSpec.pathwaysOf(spec.machine()).isPresent();
    return spec.withCheckpoints(
        hasCheckpointBucket
            ? written.withUri(folder).withLocalDir(isMirrored ? written.localDir() : null)
            : null);
  }

  private static Set<String> including(Set<String> listed, String own) {
    Set<String> all = new TreeSet<>(listed);
    all.add(own);
    return Collections.unmodifiableSet(all);
  }
}
