package dev.respot.backend;

import static java.util.Objects.requireNonNullElse;

import dev.respot.deployment.Deployment;
import dev.respot.task.TaskId;
import dev.respot.task.TaskName;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A unit's name carries its task, its deployment and its task's uid. So an event, which has no
 * labels, leads straight to its task even after the machine is gone.
 */
public record UnitName(TaskId task, String deploymentId, int serial) {
  private static final Pattern FORM =
      Pattern.compile(
          "(.+)-([0-9a-f]{6})([a-z0-9]{" + TaskId.UID_LENGTH + "})-(\\d{1,9})(?:-\\d{1,3})?");

  /** Empty for a machine that this deployment did not name. */
  public static Optional<UnitName> parse(@Nullable String name, Deployment deployment) {
    Matcher match = FORM.matcher(requireNonNullElse(name, ""));
    if (!match.matches()
        || !match.group(2).equals(deployment.id())
        || !TaskName.isValid(match.group(1))) {
      return Optional.empty();
    }
    TaskId task = new TaskId(match.group(1), match.group(3));
    return Optional.of(new UnitName(task, match.group(2), Integer.parseInt(match.group(4))));
  }

  @Override
  public String toString() {
    return task.name() + "-" + deploymentId + task.uid() + "-" + serial;
  }
}
