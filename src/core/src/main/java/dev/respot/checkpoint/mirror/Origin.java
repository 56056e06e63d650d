package dev.respot.checkpoint.mirror;

import dev.respot.cloud.ObjectInfo;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One member's listing of its folder, as the names of notes and the versions of files give it.
 *
 * @param attempt the task's uid and the attempt's number
 * @param atNanos orders an attempt's listings, by the last write that each one shows
 */
record Origin(String attempt, int member, int members, long atNanos) {
  static final String KEY = "respot-version";
  static final String WRITER = "(\\w+\\.\\d{1,9})\\.(\\d{1,5})\\.(\\d{1,5})@";
  static final String NANOS = "(\\d{1,19})";
  private static final Pattern VERSION = Pattern.compile(WRITER + NANOS);

  static Optional<Origin> of(ObjectInfo object) {
    return of(object.metadata().get(KEY));
  }

  static Optional<Origin> of(@Nullable String version) {
    return Optional.ofNullable(version)
        .map(VERSION::matcher)
        .filter(Matcher::matches)
        .map(match -> of(match, match.group(4)));
  }

  /** The same writer's listing at that time. */
  Origin at(long nanos) {
    return new Origin(attempt, member, members, nanos);
  }

  /** Takes a match that starts with {@link #WRITER}. */
  static Origin of(Matcher writer, String atNanos) {
    return new Origin(
        writer.group(1),
        Integer.parseInt(writer.group(2)),
        Integer.parseInt(writer.group(3)),
        Long.parseUnsignedLong(atNanos));
  }
}
