package dev.respot.base;

import java.util.regex.Pattern;

/** A terminal's codes for colours, movement and titles, as programs print them. */
public final class EscapeSequences {
  private static final Pattern FORM =
      Pattern.compile("\\e\\[[0-?]*[ -/]*[@-~]|\\e\\][^\\a\\e\\n]*(?:\\a|\\e\\\\)");

  private EscapeSequences() {}

  public static String removeFrom(String text) {
    return FORM.matcher(text).replaceAll("");
  }
}
