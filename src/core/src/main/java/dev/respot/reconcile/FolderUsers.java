package dev.respot.reconcile;

import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.CheckpointSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tasks have named each checkpoint folder. Two live tasks in one folder would resume from,
 * and prune, each other's saves. An entry is only a lead: the task's record has the last word.
 */
public record FolderUsers(ObjectStore store, Paths paths) {
  private static final String TASKS = ".tasks/";
  private static final int MAX_LEADS = 200;

  void add(ObjectUri folder, String task) {
    store.writeOnce(paths.folderUsers(folder).resolve(TASKS + task), new byte[0], Map.of());
  }

  /** The task that last ran in this very folder, if its name has not been used elsewhere since. */
  public Optional<TaskRecord> lastUser(ObjectUri folder) {
    return records(Stream.of(paths.folderUsers(folder).resolve(TASKS)))
        .filter(
            other ->
                other.attempts() > 0
                    && other.spec().checkpoints() != null
                    && other.spec().checkpoints().uri().equals(folder))
        .max(Comparator.comparing(TaskRecord::submittedAt));
  }

  /** Another unfinished task whose folder is this one, or lies above or below it. */
  Optional<TaskRecord> rival(ObjectUri folder, String task) {
    List<ObjectUri> places = new ArrayList<>(List.of(paths.folderUsers(folder)));
    for (String above = folder.name(); !above.isEmpty(); ) {
      above = above.substring(0, above.lastIndexOf('/', above.length() - 2) + 1);
      places.add(paths.folderUsers(new ObjectUri(folder.bucket(), above)).resolve(TASKS));
    }
    return records(places.stream())
        .filter(other -> !other.id().name().equals(task))
        .filter(
            other -> !other.state().isFinished() && overlaps(other.spec().checkpoints(), folder))
        .findFirst();
  }

  private Stream<TaskRecord> records(Stream<ObjectUri> places) {
    return places
        .flatMap(
            place ->
                store.list(new ObjectStore.Query(place, false, "", MAX_LEADS)).objects().stream())
        .map(entry -> entry.uri().name().substring(entry.uri().name().lastIndexOf('/') + 1))
        .distinct()
        .flatMap(other -> new Records(store, paths).load(other).stream())
        .map(Records.Loaded::record);
  }

  private static boolean overlaps(@Nullable CheckpointSpec theirs, ObjectUri ours) {
    return theirs != null
        && (theirs.uri().toString().startsWith(ours.toString())
            || ours.toString().startsWith(theirs.uri().toString()));
  }
}
