package dev.respot.deletion;

import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.task.TaskId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a deletion removes, and what it leaves.
 *
 * @param spared why, by each task's name
 * @param code the workdirs' archives that no task that stays was given
 */
public record DeletionPlan(List<Item> items, Map<String, String> spared, List<ObjectInfo> code) {

  /**
   * One task.
   *
   * @param folders of checkpoints
   * @param left why a folder stays, by its address
   */
  public record Item(TaskId task, List<ObjectUri> folders, Map<String, String> left) {
    /** A bucket that refuses to delete is most likely the user's, so that comes first. */
    public List<ObjectUri> places(Paths paths) {
      return Stream.of(folders, paths.machineFolders(task.name()), paths.stateFolders(task.name()))
          .flatMap(List::stream)
          .toList();
    }
  }
}
