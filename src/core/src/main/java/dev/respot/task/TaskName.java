package dev.respot.task;

import dev.respot.base.BadInput;
import dev.respot.base.Hashes;
import java.util.Locale;
import java.util.regex.Pattern;

/** Task names become part of machine names, labels and paths, so they follow the strictest. */
public final class TaskName {
  public static final int MAX_LENGTH = 40;
  private static final Pattern FORM =
      Pattern.compile("[a-z](?:[-a-z0-9]{0," + (MAX_LENGTH - 2) + "}[a-z0-9])?");

  private TaskName() {}

  public static boolean isValid(String name) {
    return FORM.matcher(name).matches();
  }

  /** The name of the task that keeps a user's own machine alive. */
  public static String forMachine(String machine) {
    if (isValid(machine)) {
      return machine;
    }
    String stem =
        machine.matches("[a-z][-a-z0-9]{40,}") ? machine.substring(0, MAX_LENGTH - 7) : "vm";
    return stem + "-" + Hashes.hex(machine, 6);
  }

  public static String parse(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    if (!isValid(name)) {
      throw new BadInput(
          ("'%s' is not a task name; use at most %d letters, digits and inner hyphens, starting"
                  + " with a letter, like ca-en-teacher")
              .formatted(text, MAX_LENGTH));
    }
    return name;
  }
}
