package dev.respot.cloud;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.respot.base.BadInput;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An object, or a prefix of objects, in a bucket. A folder's name ends in a slash or is empty. */
public record ObjectUri(String bucket, String name) {
  private static final Pattern FORM =
      Pattern.compile("gs://([a-z0-9][-a-z0-9_.]{0,221})(?:/(.*))?", Pattern.DOTALL);

  @JsonCreator
  public static ObjectUri parse(String text) {
    Matcher match = FORM.matcher(text);
    if (!match.matches()) {
      throw new BadInput("'" + text + "' is not a bucket path; write it like gs://my-bucket/run-1");
    }
    return new ObjectUri(match.group(1), requireNonNullElse(match.group(2), ""));
  }

  public ObjectUri asFolder() {
    return name.isEmpty() || name.endsWith("/") ? this : new ObjectUri(bucket, name + "/");
  }

  /** The object at a path below this folder. */
  public ObjectUri resolve(String path) {
    return new ObjectUri(bucket, asFolder().name + path);
  }

  /** An object's or a folder's own name, without the folders above it. */
  public String lastPart() {
    int end = name.endsWith("/") ? name.length() - 1 : name.length();
    return name.substring(name.lastIndexOf('/', end - 1) + 1, end);
  }

  @JsonValue
  @Override
  public String toString() {
    return "gs://" + bucket + "/" + name;
  }
}
