package dev.respot.task;

/** Paths in the working directory, with no dots and no spare slashes. */
public final class InnerPaths {
  private InnerPaths() {}

  /** They are the same, or one lies below the other. */
  public static boolean overlap(String one, String other) {
    return (one + "/").startsWith(other + "/") || other.startsWith(one + "/");
  }
}
