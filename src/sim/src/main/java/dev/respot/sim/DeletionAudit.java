package dev.respot.sim;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deletion.DeletionPlan;
import dev.respot.deployment.Deployment;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks each object that respot deletes against the tasks that are live at that moment. */
record DeletionAudit(World world, Installation installation) {
  private static final Pattern OF_TASK =
      Pattern.compile(
          "(manifests|outputs|logs|reports|orders|history|documents)/([^/]+)/(\\w{6}).*");

  /** Whether a person's deletion accounts for it. Throws if a live task has a use for it. */
  boolean isByCommand(ObjectUri object) {
    Deployment deployment = installation.settings.deployment();
    Matcher ofTask = OF_TASK.matcher(object.name());
    if (ofTask.matches()
        && List.of(deployment.stateBucket().bucket(), deployment.machinesBucket().bucket())
            .contains(object.bucket())) {
      String name = ofTask.group(2);
      installation.forgotten.add(new TaskId(name, ofTask.group(3)));
      if (ofTask.group(1).equals("orders")) {
        world.orders.forget(object);
      }
      forbid(object, task -> task.id().name().equals(name));
      // One that has just been made waits for the deletion, and then finds that its input is gone.
      forbid(object, task -> task.spec().producers().contains(name) && !task.isGated());
      return true;
    }
    Predicate<TaskRecord> isThere =
        task ->
            task.spec().checkpoints() != null
                && object.toString().startsWith(task.spec().checkpoints().uri().toString());
    if (!object.bucket().equals(deployment.stateBucket().bucket())
        && installation.records().anyMatch(task -> isPlanned(task, object))) {
      forbid(object, isThere.and(task -> !task.folderUnchecked()));
      return true;
    }
    return false;
  }

  private boolean isPlanned(TaskRecord task, ObjectUri object) {
    return Optional.ofNullable(task.deletedBy())
        .flatMap(
            id ->
                new DocumentStore(world.buckets)
                    .get(installation.settings.paths().deletionPlan(id), DeletionPlan.class))
        .stream()
        .flatMap(plan -> plan.items().stream())
        .flatMap(item -> item.folders().stream())
        .anyMatch(folder -> object.toString().startsWith(folder.toString()));
  }

  private void forbid(ObjectUri object, Predicate<TaskRecord> needsIt) {
    installation
        .records()
        .filter(task -> !task.state().isFinished())
        .filter(needsIt)
        .findFirst()
        .ifPresent(
            task -> {
              throw new Violation(
                  object + " was deleted under " + task.id().path() + ", which is live");
            });
  }
}
