package dev.respot.record;

import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import java.util.List;

/** Phrases that several messages share. */
public final class Phrases {
  /** Follows the news that a command starts again on a clean folder. */
  public static final String RESTORE_ANYTHING =
      "To get back whatever it wrote, set checkpoints.localDir to . (a dot).";

  public static final String TO_RUN_AGAIN =
      "It starts again from the beginning once its new inputs exist.";

  private Phrases() {}

  public static String checkpoint(ResumePoint point) {
    return point.step() == null ? point.path() : "step " + point.step();
  }

  public static String unchecked(ResumePoint point) {
    return "The contents of %s were not checked, since respot does not know their format. It counts as whole because the trainer had finished writing it."
        .formatted(point.path());
  }

  /** A sentence, made to stand inside another. */
  public static String clause(String sentence) {
    String bare = sentence.endsWith(".") ? sentence.substring(0, sentence.length() - 1) : sentence;
    return bare.isEmpty() ? bare : Character.toLowerCase(bare.charAt(0)) + bare.substring(1);
  }

  public static String refusal(Rejection rejection) {
    return rejection.uri() + " (" + rejection.why() + ")";
  }

  /** The first few names, and how many more there are. */
  public static String some(List<String> names) {
    int shown = Math.min(names.size(), 5);
    return String.join(", ", names.subList(0, shown))
        + (shown == names.size() ? "" : " and " + (names.size() - shown) + " more");
  }
}
