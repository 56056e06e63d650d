package dev.respot.view;

import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Tasks that have all of these labels, and are in one of these states if any is given. */
public record TaskFilter(Map<String, String> labels, List<TaskState> states) {
  public boolean matches(TaskRecord record) {
    Map<String, String> own = record.spec().labels();
    return (states.isEmpty() || states.contains(record.state()))
        && labels.entrySet().stream()
            .allMatch(
                it ->
                    it.getValue().equalsIgnoreCase(own.get(it.getKey().toLowerCase(Locale.ROOT))));
  }
}
