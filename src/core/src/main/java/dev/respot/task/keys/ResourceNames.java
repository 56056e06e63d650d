package dev.respot.task.keys;

import dev.respot.task.yaml.Field;

/** Reads a value that names a resource of Google Cloud. */
final class ResourceNames {
  static final String FORM = "[-a-z0-9/:._]+";

  private ResourceNames() {}

  /** A name, or a path from {@code projects/} on. */
  static String read(Field field, String what) {
    String text = field.lowerCase("(?!.*\\.\\.)" + FORM, what, "my-name, or as its full path");
    return text.replaceFirst("^https://.*?/(?=projects/)", "")
        .replace("/instancetemplates/", "/instanceTemplates/");
  }
}
