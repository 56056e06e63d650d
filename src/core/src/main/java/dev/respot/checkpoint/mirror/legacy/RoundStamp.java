package dev.respot.checkpoint.mirror.legacy;

import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of an object that was sent in {@link Rounds}. Times are nanoseconds since 1970.
 *
 * @param upToNanos the round held every file of this save that the writer had by then
 */
public record RoundStamp(Writer writer, long round, long upToNanos, long writtenNanos) {
  /** One member's uploader in one attempt. */
  public record Writer(int attempt, int member, int members, long startNanos) {
    /** Throws NumberFormatException unless it is four numbers joined by dashes. */
    static Writer parse(String text) {
      String[] parts = Arrays.copyOf(text.split("-", -1), 4);
      return new Writer(
          Integer.parseInt(parts[0]),
          Integer.parseInt(parts[1]),
          Integer.parseInt(parts[2]),
          Long.parseUnsignedLong(parts[3]));
    }
  }

  public static @Nullable RoundStamp of(ObjectInfo object) {
    Map<String, String> metadata = object.metadata();
    String writer = metadata.get("respot-writer");
    if (writer == null) {
      return null;
    }
    Json.checkVersion(object);
    try {
      return new RoundStamp(
          Writer.parse(writer),
          Long.parseLong(metadata.get("respot-round")),
          Long.parseLong(metadata.get("respot-up-to")),
          Long.parseLong(metadata.get("respot-mtime")));
    } catch (NumberFormatException e) {
      return null; // Someone has edited it, so the object is theirs.
    }
  }
}
