package dev.respot.task;

import dev.respot.base.BadInput;
import java.util.Random;
import java.util.regex.Pattern;

/** One task: its name, and the random uid that tells it from earlier tasks of that name. */
public record TaskId(String name, String uid) {
  public static final int UID_LENGTH = 6;
  private static final Pattern UID = Pattern.compile("[a-z0-9]{" + UID_LENGTH + "}");

  public TaskId {
    if (!TaskName.isValid(name) || !UID.matcher(uid).matches()) {
      throw new BadInput("'" + name + "/" + uid + "' does not name a task");
    }
  }

  public static TaskId fresh(String name, Random random) {
    StringBuilder uid = new StringBuilder();
    random.ints(UID_LENGTH, 0, 36).forEach(digit -> uid.append(Character.forDigit(digit, 36)));
    return new TaskId(name, uid.toString());
  }

  public String path() {
    return name + "/" + uid;
  }
}
