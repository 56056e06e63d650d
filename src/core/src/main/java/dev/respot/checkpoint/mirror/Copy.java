package dev.respot.checkpoint.mirror;

import dev.respot.checkpoint.mirror.legacy.RoundStamp;
import dev.respot.checkpoint.mirror.legacy.Rounds;
import dev.respot.cloud.ObjectInfo;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/**
 * What a path held at one time.
 *
 * @param generation the one it had at its own name, which a kept copy remembers
 * @param member whose file it is in a gang
 */
public record Copy(String path, ObjectInfo object, Kind kind, long generation, int member)
    implements Rounds.StoredCopy {
  /** When a file on a local disk was last written, which copying it there may have changed. */
  public static final String MODIFIED_KEY = "respot-modified";

  private static final String WRITTEN_KEY = "respot-mtime";

  /** Where its bytes are. */
  public enum Kind {
    /** The object at the path itself. */
    CURRENT,
    /** The same, put there by the bucket's owner in place of the trainer's file. */
    EDITED,
    /** Set aside by the agent before it overwrote the path. */
    KEPT,
    /** A note that the file belonged in one of {@link Rounds} and did not arrive. */
    HOLE
  }

  public static Copy current(String path, ObjectInfo object) {
    return of(path, object, Kind.CURRENT, object.generation());
  }

  static Copy of(String path, ObjectInfo object, Kind kind, long generation) {
    RoundStamp stamp = RoundStamp.of(object);
    // Most tasks have one member, and a large folder is spared the parsing.
    boolean isAlone = object.metadata().getOrDefault(Origin.KEY, "").contains(".0.1@");
    int member =
        stamp != null
            ? stamp.writer().member()
            : isAlone ? 0 : Origin.of(object).map(Origin::member).orElse(0);
    return new Copy(path, object, kind, generation, member);
  }

  Copy as(Kind other, int owner) {
    return new Copy(path, object, other, generation, owner);
  }

  /** How the folder's states name these bytes. */
  public String version() {
    String recorded = object.metadata().get(Origin.KEY);
    return recorded != null ? recorded : "g" + generation;
  }

  /** Whether an agent put it there, and not the trainer or a person. */
  public boolean isUploaded() {
    return object.metadata().containsKey(WRITTEN_KEY);
  }

  /** Whether an agent that records the folder's states put it there. */
  public boolean isRecorded() {
    return origin().isPresent();
  }

  public boolean isExecutable() {
    return object.metadata().containsKey("respot-executable");
  }

  public boolean isFromGang() {
    RoundStamp stamp = RoundStamp.of(object);
    return (stamp != null ? stamp.writer().members() : origin().map(Origin::members).orElse(1)) > 1;
  }

  Optional<Origin> origin() {
    return Origin.of(object);
  }

  @Override
  public boolean isCurrent() {
    return kind == Kind.CURRENT;
  }

  @Override
  public boolean isHole() {
    return kind == Kind.HOLE;
  }

  /** When the trainer wrote the file, if whatever carried it here has said. */
  public Optional<Instant> written() {
    return time(WRITTEN_KEY, nanos -> Instant.ofEpochSecond(0, Long.parseLong(nanos)))
        .or(() -> time("gcsfuse_mtime", Instant::parse))
        .or(() -> time("goog-reserved-file-mtime", s -> Instant.ofEpochSecond(Long.parseLong(s))));
  }

  /** The best guess at when the trainer wrote it. */
  public Instant time() {
    return written().orElseGet(this::arrived);
  }

  /** By the cloud's clock. */
  public Instant arrived() {
    return time("respot-created", Instant::parse).orElse(object.created());
  }

  /** Two files' times show which was written first only if they are this far apart. */
  public Duration timeSlack() {
    if (isUploaded()) {
      return Duration.ZERO;
    }
    boolean isDated = written().isPresent() || object.metadata().containsKey(MODIFIED_KEY);
    return isDated ? Duration.ofMillis(900) : Duration.ofMinutes(1);
  }

  public boolean sharesClockWith(Copy other) {
    return isUploaded() && other.isUploaded() && member == other.member;
  }

  private Optional<Instant> time(String key, Function<String, Instant> parser) {
    try {
      return Optional.ofNullable(object.metadata().get(key)).map(parser);
    } catch (DateTimeException | NumberFormatException e) {
      return Optional.empty();
    }
  }
}
