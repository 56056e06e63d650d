package dev.respot.checkpoint.save;

/**
 * A save may not be whole, going by names, sizes or times. Unlike {@code Torn} it is a guess, so it
 * can make respot prefer the save before, and never withhold, delete or pause.
 */
public final class Doubt extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Doubt(String why) {
    super(why, null, false, false);
  }

  public static void unless(boolean holds, String why) {
    if (!holds) {
      throw new Doubt(why);
    }
  }

  public String why() {
    return String.valueOf(getMessage());
  }
}
