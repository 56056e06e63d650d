package dev.respot.view;

import dev.respot.task.TaskState;
import org.jspecify.annotations.Nullable;

/**
 * A task that another is still waiting for.
 *
 * @param state null if it has yet to be created, or another task has taken its name
 */
public record Blocker(String name, @Nullable TaskState state) {
  /** What happens next to the task that waits. */
  String next() {
    if (state == null) {
      return "It waits for a run of %s that is not there. If that was submitted anew, submit this task or its pipeline again too."
          .formatted(name);
    }
    return switch (state) {
      case FAILED, PAUSED ->
          "It waits for %s, which is %s. Go on with: respot resume %s".formatted(name, state, name);
      case CANCELLED ->
          "It waits for %s, which was cancelled. Submit both again, or cancel this task too."
              .formatted(name);
      default -> "It starts once %s, which is %s, has succeeded.".formatted(name, state);
    };
  }
}
