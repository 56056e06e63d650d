package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.Durations;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a command's time to save went, when its attempt was interrupted.
 *
 * @param seconds from the interruption to that outcome; null if no agent lived to say
 */
public record LastSave(Outcome outcome, @Nullable Double seconds) {
  /** In a gang, the latest of these that any member had is the attempt's. */
  public enum Outcome {
    /** The trainer was asked to save, and reported that it had. */
    SAVED,
    /** The command was not one that can be asked, and SIGTERM ended it. */
    ENDED_BY_SIGNAL,
    /** Its machine went before its agent had finished. */
    POWER_OFF,
    KILLED,
    NO_ANSWER,
    STILL_SAVING
  }

  /** What cut the save off, and what to do. {@code isTorn} says that part of one was refused. */
  public Optional<String> trouble(boolean isTorn) {
    String time =
        Durations.format(Duration.ofMillis(Math.round(1000 * requireNonNullElse(seconds, 0.0))));
    return Optional.ofNullable(
        switch (outcome) {
          case SAVED -> null;
          case ENDED_BY_SIGNAL ->
              isTorn
                  ? "SIGTERM ended the command in the middle of a save. Have it handle that signal, or save when respot.should_save() says so."
                  : null;
          case POWER_OFF ->
              "The machine lost power before the command had stopped and its files had been uploaded. A save has to be written and sent within the notice.";
          case KILLED ->
              "The command was still running %s after it was told to stop, so respot killed it. A save has to be done by then."
                  .formatted(time);
          case NO_ANSWER ->
              "The trainer was asked to save, and finished no step in %s, as happens in a long evaluation. A shorter checkpoints.every would lose less."
                  .formatted(time);
          case STILL_SAVING ->
              "The trainer was still saving after %s, when its time ran out and respot stopped it. A smaller save or a faster disk would fit."
                  .formatted(time);
        });
  }
}
