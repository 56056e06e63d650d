package dev.respot.checkpoint.mirror;

import dev.respot.cloud.CloudFault;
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
record UploadMetadata(Writer writer, long round, long upToNanos, long writtenNanos) {
  /** One member's uploader in one attempt. */
  record Writer(int attempt, int member, int members, long startNanos) {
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

  static @Nullable UploadMetadata of(ObjectInfo object) {
    Map<String, String> metadata = object.metadata();
    String writer = metadata.get("respot-writer");
    if (writer == null) {
      return null;
    }
    checkFormat(object);
    try {
      return new UploadMetadata(
          Writer.parse(writer),
          Long.parseLong(metadata.get("respot-round")),
          Long.parseLong(metadata.get("respot-up-to")),
          Long.parseLong(metadata.get("respot-mtime")));
    } catch (NumberFormatException e) {
      return null; // Someone has edited it, so the object is theirs.
    }
  }

  static void checkFormat(ObjectInfo object) {
    String version = object.metadata().getOrDefault("formatVersion", "");
    if (version.matches("\\d{1,9}") && Integer.parseInt(version) > Json.LATEST_FORMAT_VERSION) {
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT,
          "%s has formatVersion %s, and this release reads up to %d; upgrade respot"
              .formatted(object.uri(), version, Json.LATEST_FORMAT_VERSION));
    }
  }
}
