package dev.respot.task;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;

/**
 * Some of another task's outputs.
 *
 * @param path a file or folder among them; empty for all
 */
public record TaskInput(String task, String path) {
  public static final String SCHEME = "task:";

  /** Whether a task with those outputs can publish anything at the path. */
  private boolean isAmong(List<String> outputs) {
    return outputs.stream().anyMatch(output -> path.isEmpty() || InnerPaths.overlap(path, output));
  }

  /** Why that task cannot provide it, if it cannot. */
  public Optional<String> lackIn(TaskSpec producer) {
    List<String> outputs = requireNonNullElse(producer.program().outputs(), List.of());
    return isAmong(outputs)
        ? Optional.empty()
        : Optional.of(
            outputs.isEmpty()
                ? "task %s has no outputs; add outputs: [%s] to it"
                    .formatted(task, path.isEmpty() ? "result" : path)
                : "task %s has no output '%s'; use one of: %s"
                    .formatted(task, path, String.join(", ", outputs)));
  }
}
