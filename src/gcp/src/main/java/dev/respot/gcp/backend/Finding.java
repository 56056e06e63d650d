package dev.respot.gcp.backend;

/** The result of one of {@code doctor}'s checks. A failure's detail ends with its fix. */
public record Finding(Level level, String subject, String detail) {
  /** How it stands. */
  public enum Level {
    OK,
    /** It cannot be checked from here, or matters only in some cases. */
    NOTE,
    FAIL
  }
}
