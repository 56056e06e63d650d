package dev.respot.view;

import dev.respot.record.Payer;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that have all of these labels, and are in one of these states if any is given, and are that
 * owner's if one is.
 */
public record TaskFilter(
    Map<String, String> labels, List<TaskState> states, @Nullable String owner) {
  public boolean matches(TaskRecord record) {
    return (states.isEmpty() || states.contains(record.state())) && matches(Payer.of(record));
  }

  /** A run in the ledger has no state. */
  public boolean matches(Payer run) {
    Map<String, String> own = run.labels();
    return (owner == null || owner.equalsIgnoreCase(run.owner()))
        && labels.entrySet().stream()
            .allMatch(
                it ->
                    it.getValue().equalsIgnoreCase(own.get(it.getKey().toLowerCase(Locale.ROOT))));
  }
}
