package dev.respot.base;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write and read them. */
public final class Durations {
  private static final Pattern PART =
      Pattern.compile("\\G\\s*(\\d{1,9}(?:\\.\\d{1,3})?)\\s*(d|hr?|m(?:in)?|s(?:ec)?)");
  private static final Duration LONGEST = Duration.ofDays(3650);

  private Durations() {}

  public static Duration parse(String text) {
    String lower = text.strip().toLowerCase(Locale.ROOT);
    Matcher part = PART.matcher(lower);
    double seconds = 0;
    int end = 0;
    while (part.find()) {
      seconds += Double.parseDouble(part.group(1)) * unitSeconds(part.group(2).charAt(0));
      end = part.end();
    }
    if (end == 0 || end != lower.length()) {
      throw new BadInput("'" + text + "' is not a duration; write it like 90s, 30m, 1h30m or 2d");
    }
    if (seconds > LONGEST.toSeconds()) {
      throw new BadInput("'" + text + "' is too long; the limit is " + LONGEST.toDays() + "d");
    }
    return Duration.ofMillis(Math.round(seconds * 1000));
  }

  /** At most two units: 0.4s, 45s, 3m20s, 2h5m, 3d4h. */
  public static String format(Duration duration) {
    long seconds = Math.max(0, duration.toSeconds());
    if (seconds < 10) {
      long tenths = Math.max(0, duration.toMillis()) / 100;
      return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + "s";
    } else if (seconds < 60) {
      return seconds + "s";
    } else if (seconds < 3600) {
      return pair(seconds / 60, "m", seconds % 60, "s");
    } else if (seconds < 86400) {
      return pair(seconds / 3600, "h", seconds % 3600 / 60, "m");
    }
    return pair(seconds / 86400, "d", seconds % 86400 / 3600, "h");
  }

  private static String pair(long large, String largeUnit, long small, String smallUnit) {
    return large + largeUnit + (small == 0 ? "" : small + smallUnit);
  }

  private static int unitSeconds(char unit) {
    return switch (unit) {
      case 'd' -> 86400;
      case 'h' -> 3600;
      case 'm' -> 60;
      default -> 1;
    };
  }
}
