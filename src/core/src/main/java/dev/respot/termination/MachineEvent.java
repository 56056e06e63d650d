package dev.respot.termination;

import static java.util.Objects.requireNonNullElse;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What one cloud event says. Any part can be missing from a real one.
 *
 * @param machineId unsigned 64-bit, so kept as text
 * @param end null when the event tells of no end
 * @param meaning in words, for any kind of event
 * @param job for an event about a job, which names no machine
 * @param begunBy the account that asked, if the event tells that a create or a delete has begun
 */
@RecordBuilder
public record MachineEvent(
    Kind kind,
    @Nullable String project,
    @Nullable String zone,
    @Nullable String machine,
    @Nullable String machineId,
    @Nullable Instant at,
    @Nullable String operation,
    @Nullable Termination end,
    String meaning,
    @Nullable String job,
    @Nullable String begunBy)
    implements MachineEventBuilder.With {

  /** What the handler does with it. */
  public enum Kind {
    /** A machine ended or a launch failed: record it, and wake its task. */
    ENDED,
    /** A machine ended and came straight back. */
    RESET,
    /** A machine came up: a later stop is a new end. */
    STARTED,
    /** Something else happened to a machine that its task should look at. */
    CHANGED,
    /** Understood, and left alone. */
    OTHER,
    /** Not an event at all: the function keeps it among the rejected. */
    UNREADABLE
  }

  public static MachineEvent other(String meaning) {
    return new MachineEvent(
        Kind.OTHER, null, null, null, null, null, null, null, meaning, null, null);
  }

  public static MachineEvent unreadable(String why) {
    return other(why).withKind(Kind.UNREADABLE);
  }

  /** This event as one that tells of an end. */
  public MachineEvent ended(Reason reason, String words, @Nullable String actor) {
    Termination termination =
        Termination.of(reason, requireNonNullElse(at, Instant.EPOCH), words)
            .withOperation(operation)
            .withActor(actor);
    return withKind(Kind.ENDED).withEnd(termination).withMeaning(words);
  }

  public @Nullable Reason reason() {
    return end == null ? null : end.reason();
  }
}
