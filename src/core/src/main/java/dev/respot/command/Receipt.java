package dev.respot.command;

import org.jspecify.annotations.Nullable;

/**
 * The deployment's answer to a command or to a replayed event.
 *
 * @param refusal why nothing was done; null if it was accepted
 * @param stale the task changed after the sender looked, so the command may be made anew
 */
public record Receipt(String id, String message, @Nullable String refusal, boolean stale) {
  /** A replayed message names a receipt in this attribute, to be told what became of it. */
  public static final String ATTRIBUTE = "respot-receipt";

  public static Receipt accepted(String id, String message) {
    return new Receipt(id, message, null, false);
  }

  public static Receipt refused(String id, String why, boolean stale) {
    return new Receipt(id, why, why, stale);
  }
}
