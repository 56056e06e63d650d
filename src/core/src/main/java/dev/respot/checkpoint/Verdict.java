package dev.respot.checkpoint;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.save.Save;
import org.jspecify.annotations.Nullable;

/**
 * What the judge says of one version of a candidate.
 *
 * @param why null if training can go on from it
 * @param isIntact it is not torn, though it may be no checkpoint, as weights alone are not
 */
record Verdict(Save save, @Nullable String why, boolean isIntact) {
  static Verdict whole(Save save) {
    return new Verdict(save, null, true);
  }

  static Verdict torn(Save save, Torn torn) {
    return new Verdict(save, torn.why(), false);
  }

  boolean isWhole() {
    return why == null;
  }
}
