package dev.respot.store;

import static java.util.Comparator.comparing;

import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.observation.FolderCheck;
import dev.respot.record.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which tasks have named each checkpoint folder. Two live tasks in one folder would resume from,
 * and prune, each other's saves. A claim is only a lead: the task's record has the last word.
 *
 * <p>Each submit and resume claims the folder after its save, and then looks for others, so of two
 * that race at least one sees the other. Each claim has a name of its own, so deleting that of a
 * finished task cannot undo a later resume's.
 */
public record FolderClaims(ObjectStore store, Paths paths, Records records) {
  private static final String CLAIMS = ".tasks/";

  public void claim(ObjectUri folder, TaskId task, int commands) {
    String name = task.uid() + "-" + commands + "/" + task.name();
    store.mark(claimsOn(folder).resolve(name));
  }

  /** The task that last ran in this very folder, if its name has not been used elsewhere since. */
  public Optional<TaskRecord> lastUser(ObjectUri folder) {
    return lastUser(claimants(store.listAll(claimsOn(folder))).values(), folder);
  }

  /** Looks for another live task whose folder is this one, or lies above or below it. */
  public FolderCheck check(ObjectUri folder, String task) {
    return check(folder, other -> other.id().name().equals(task));
  }

  /** As above, for some tasks that do not count as others. */
  public FolderCheck check(ObjectUri folder, Predicate<TaskRecord> isOwn) {
    List<ObjectInfo> claims = new ArrayList<>(store.listAll(paths.folderUsers(folder)));
    for (String above = folder.name(); !above.isEmpty(); ) {
      above = above.substring(0, above.lastIndexOf('/', above.length() - 2) + 1);
      claims.addAll(store.listAll(claimsOn(new ObjectUri(folder.bucket(), above))));
    }
    Map<String, TaskRecord> claimants = claimants(claims);
    List<TaskRecord> live =
        claimants.values().stream().filter(other -> isLiveIn(other, folder)).toList();
    Set<String> kept =
        Stream.concat(live.stream(), lastUser(claimants.values(), folder).stream())
            .map(other -> other.id().name())
            .collect(Collectors.toSet());
    String conflict =
        live.stream()
            .filter(isOwn.negate())
            // One that gave way at this check must pass it again, and so is in nobody's way.
            .filter(other -> other.wantsToRun() || !other.folderUnchecked())
            .findFirst()
            .map(
                other ->
                    "overlaps the checkpoints of task %s, which is %s; cancel that task, or use a folder of its own, like gs://%s/{name}"
                        .formatted(
                            other.id().name(),
                            other.mayStillRun() ? "not yet seen to have stopped" : other.state(),
                            folder.bucket()))
            .orElse(null);
    return new FolderCheck(
        conflict,
        claims.stream()
            .filter(
                claim ->
                    claim.uri().name().startsWith(claimsOn(folder).name())
                        && !kept.contains(claimant(claim)))
            .toList());
  }

  private ObjectUri claimsOn(ObjectUri folder) {
    return paths.folderUsers(folder).resolve(CLAIMS);
  }

  private Map<String, TaskRecord> claimants(List<ObjectInfo> claims) {
    Map<String, TaskRecord> found = new TreeMap<>();
    claims.stream()
        .map(FolderClaims::claimant)
        .distinct()
        .forEach(name -> records.load(name).ifPresent(loaded -> found.put(name, loaded.record())));
    return found;
  }

  private static String claimant(ObjectInfo claim) {
    return claim.uri().lastPart();
  }

  private static Optional<TaskRecord> lastUser(Collection<TaskRecord> tasks, ObjectUri folder) {
    return tasks.stream()
        .filter(
            other ->
                other.attempts() > 0
                    && other.spec().checkpoints() != null
                    && other.spec().checkpoints().uri().equals(folder))
        .max(comparing(TaskRecord::submittedAt));
  }

  /** A machine that may still run may write to any folder that its task has claimed. */
  private static boolean isLiveIn(TaskRecord task, ObjectUri folder) {
    CheckpointSpec its = task.spec().checkpoints();
    return task.mayStillRun()
        || (its != null
            && !task.state().isFinished()
            && (its.uri().toString().startsWith(folder.toString())
                || folder.toString().startsWith(its.uri().toString())));
  }
}
