package dev.respot.cli.command;

import dev.respot.cli.client.Client;
import dev.respot.cli.terminal.Terminal;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import dev.respot.view.Formats;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Follows many tasks, with a line for each change of state. */
final class TaskWatch {
  /** A look costs a request for each task, so many are looked at less often. */
  private static final Duration PAUSE_PER_TASK = Duration.ofMillis(10);

  private final Client client;
  private final Consumer<String> print;
  private final Map<TaskId, TaskState> seen = new HashMap<>();

  /** With {@code json}, standard output is kept for the result. */
  TaskWatch(Client client, Terminal terminal, boolean json, List<TaskRecord> first) {
    this.client = client;
    this.print = json ? terminal::note : terminal::sayNow;
    first.forEach(task -> seen.put(task.id(), task.state()));
  }

  void pauseBeforeLookingAt(int tasks) {
    Instant due =
        Instant.now()
            .plus(PAUSE_PER_TASK.multipliedBy(tasks))
            .plus(client.settings.timings().poll());
    client.await(null, () -> Optional.of(due).filter(Instant.now()::isAfter));
  }

  void tell(List<TaskRecord> tasks) {
    for (TaskRecord task : tasks) {
      if (seen.put(task.id(), task.state()) != task.state()) {
        print.accept(
            "%s  %s is %s. %s"
                .formatted(
                    Formats.time(Instant.now()), task.id().name(), task.state(), task.note()));
      }
    }
  }
}
