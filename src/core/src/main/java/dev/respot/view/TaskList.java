package dev.respot.view;

import dev.respot.record.TaskRecord;
import java.util.List;
import java.util.function.Predicate;

/**
 * A deployment's tasks, oldest first.
 *
 * @param problems about records that could not be opened
 * @param partial older finished tasks were left out
 */
public record TaskList(List<TaskRecord> records, List<String> problems, boolean partial) {
  public TaskList where(Predicate<TaskRecord> wanted) {
    return new TaskList(records.stream().filter(wanted).toList(), problems, partial);
  }
}
