package dev.respot.checkpoint.mirror;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * One path in a state of the trainer's folder. An empty folder's ends in a slash.
 *
 * @param version finds its bytes; a log keeps it while it only grows
 * @param written nanoseconds since 1970; zero for a log
 * @param link where it leads, if it is a link
 * @param text its contents, if they are one short word
 * @param busy it was open for writing, or had just been written
 */
public record Entry(
    String path,
    String version,
    int member,
    long written,
    long size,
    @Nullable String link,
    @Nullable String text,
    boolean log,
    boolean busy) {

  public static Entry of(Copy copy) {
    long written = ChronoUnit.NANOS.between(Instant.EPOCH, copy.time());
    return new Entry(
        copy.path(),
        copy.version(),
        copy.member(),
        written,
        copy.object().size(),
        null,
        null,
        false,
        false);
  }

  public boolean hasBytes() {
    return link == null && !path.endsWith("/");
  }

  public Instant time() {
    return Instant.ofEpochSecond(0, written);
  }

  Entry of(int owner) {
    return new Entry(path, version, owner, written, size, link, text, log, busy);
  }
}
