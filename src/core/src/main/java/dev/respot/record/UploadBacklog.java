package dev.respot.record;

import dev.respot.base.Durations;
import dev.respot.base.Sizes;
import java.time.Duration;

/**
 * How far the bucket is behind a machine's folder.
 *
 * @param bytes of the finished files that have yet to arrive
 * @param seconds since the bucket last had all of them
 */
public record UploadBacklog(long bytes, long seconds) {
  /** That of two machines together. */
  public UploadBacklog and(UploadBacklog other) {
    return new UploadBacklog(bytes + other.bytes, Math.max(seconds, other.seconds));
  }

  public String inWords() {
    return "The bucket is %s behind the machine, with %s still to upload."
        .formatted(Durations.format(Duration.ofSeconds(seconds)), Sizes.format(bytes));
  }
}
