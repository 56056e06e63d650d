package dev.respot.machine;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.respot.base.BadInput;
import java.util.regex.Pattern;

/** A Compute Engine zone. */
public record Zone(@JsonValue String name) {
  private static final Pattern FORM = Pattern.compile("[a-z]+-[a-z]+[0-9]+-(?:ai[0-9]+)?[a-z]");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Zone {
    if (!isValid(name)) {
      throw new BadInput("'" + name + "' is not a zone; write it like us-central1-a");
    }
  }

  public static boolean isValid(String name) {
    return FORM.matcher(name).matches();
  }

  public String region() {
    return name.substring(0, name.lastIndexOf('-'));
  }

  @Override
  public String toString() {
    return name;
  }
}
