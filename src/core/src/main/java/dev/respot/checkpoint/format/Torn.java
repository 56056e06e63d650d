package dev.respot.checkpoint.format;

import org.jspecify.annotations.Nullable;

/** A save is proven not to be whole. The message is the reason that a manifest gives. */
public final class Torn extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final @Nullable String file;
  private boolean isOnlyWeights;

  public Torn(String why) {
    this(why, null);
  }

  Torn(String why, @Nullable String file) {
    super(why, null, false, false);
    this.file = file;
  }

  /** The name in the save of the file whose own structure gives the proof, if one does. */
  public @Nullable String file() {
    return file;
  }

  public static void unless(boolean holds, String why) {
    if (!holds) {
      throw new Torn(why);
    }
  }

  public String why() {
    return String.valueOf(getMessage());
  }

  /** A framework would resume from it with a fresh optimizer, but it is all that was meant. */
  public static Torn ofOnlyWeights(String why) {
    Torn torn = new Torn(why);
    torn.isOnlyWeights = true;
    return torn;
  }

  public boolean isOnlyWeights() {
    return isOnlyWeights;
  }
}
