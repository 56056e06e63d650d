package dev.respot.gcp.client;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Times as Google writes them, and as log tools and spreadsheets respell them. */
public final class Timestamps {
  private static final DateTimeFormatter FORM =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .parseLenient()
          .optionalStart()
          .appendOffset("+HH", "Z")
          .optionalEnd()
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT);

  private Timestamps() {}

  /** Null if it is no time. One without an offset is UTC, as in every log export. */
  public static @Nullable Instant parse(String text) {
    String iso = text.strip();
    if (iso.endsWith(" UTC")) {
      iso = iso.substring(0, iso.length() - " UTC".length());
    }
    if (iso.length() > 10 && iso.charAt(10) == ' ') {
      iso = iso.substring(0, 10) + "T" + iso.substring(11).replace(" ", "");
    }
    try {
      Instant time = FORM.parse(iso, OffsetDateTime::from).toInstant();
      return iso.startsWith("+") || iso.startsWith("-") ? null : time;
    } catch (DateTimeException e) {
      return null;
    }
  }
}
