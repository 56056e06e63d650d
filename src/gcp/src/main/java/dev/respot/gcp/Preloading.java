package dev.respot.gcp;

/**
 * Does nothing.
 *
 * @deprecated the functions load their classes as they need them
 */
@Deprecated
public final class Preloading {
  private Preloading() {}

  public static void start() {}
}
