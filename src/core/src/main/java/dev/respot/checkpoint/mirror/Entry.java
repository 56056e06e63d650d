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
 * @param log it stays open or is appended to, and so is of use as it was last seen
 * @param busy it was open for writing, or had just been written
 * @param open it had not been closed since these bytes were written
 * @param unrestored an earlier attempt finished it, and this one started from before that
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
    boolean busy,
    boolean open,
    boolean unrestored) {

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
        false,
        false,
        false);
  }

  public boolean hasBytes() {
    return link == null && !path.endsWith("/");
  }

  public boolean isFinished() {
    return hasBytes() && !log && !open;
  }

  /** Whether only the bucket can give its contents. */
  public boolean needsUpload() {
    return hasBytes() && text == null;
  }

  /** A log's entry gives neither its size nor its time. */
  public Entry asStored(Copy copy) {
    Entry stored = of(copy);
    return new Entry(
        path,
        version,
        member,
        stored.written,
        stored.size,
        link,
        text,
        log,
        busy,
        open,
        unrestored);
  }

  public Instant time() {
    return Instant.ofEpochSecond(0, written);
  }

  Entry of(int owner) {
    return owner == member
        ? this
        : new Entry(path, version, owner, written, size, link, text, log, busy, open, unrestored);
  }
}
