package dev.respot.task.file;

import dev.respot.task.file.yaml.Field;
import java.util.regex.Pattern;

/** Reads a value that names a secret in Secret Manager. */
final class SecretNames {
  static final ValueType<String> TYPE = ValueType.STRING.readBy(SecretNames::read);

  private static final Pattern SECRET =
      Pattern.compile("(projects/[-a-z0-9]+/secrets/)?[-\\w]{1,255}(/versions/[-\\w]+)?");

  private SecretNames() {}

  /** The error leaves out what was written, in case that was the secret itself. */
  private static String read(Field field) {
    String name = field.text().strip();
    if (!SECRET.matcher(name).matches() || name.matches("(hf_|ghp_|sk-)\\w{20,}")) {
      throw field.error(
          "write the secret's name, like my-secret or projects/P/secrets/my-secret/versions/3, and never its value");
    }
    return name;
  }
}
