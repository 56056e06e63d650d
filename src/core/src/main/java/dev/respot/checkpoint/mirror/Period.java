package dev.respot.checkpoint.mirror;

import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of time, by the cloud's clock, whose saves belong to a run that was given up.
 *
 * @param to null while the attempt that makes them has yet to stop
 */
public record Period(Instant from, @Nullable Instant to) {
  private static final Pattern NOTE = Pattern.compile("abandoned@(\\d{1,15})-(\\d{1,15})");

  public boolean contains(Instant time) {
    return !time.isBefore(from) && (to == null || !time.isAfter(to));
  }

  /** The name of the note that tells later tasks of it. */
  Optional<String> note() {
    return Optional.ofNullable(to)
        .map(end -> "abandoned@" + from.toEpochMilli() + "-" + end.toEpochMilli());
  }

  static Optional<Period> ofNote(String name) {
    return Optional.of(NOTE.matcher(name))
        .filter(Matcher::matches)
        .map(match -> new Period(millis(match.group(1)), millis(match.group(2))));
  }

  private static Instant millis(String digits) {
    return Instant.ofEpochMilli(Long.parseLong(digits));
  }
}
