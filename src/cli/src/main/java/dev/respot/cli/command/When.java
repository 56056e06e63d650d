package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.gcp.client.Timestamps;
import java.time.Instant;

/** A moment as options give it: a date, a time, or a duration before now. */
final class When {
  private When() {}

  static Instant parse(String flag, String text) {
    Instant time =
        Timestamps.parse(text.length() == "2026-01-31".length() ? text + "T00:00:00Z" : text);
    try {
      return time != null ? time : Instant.now().minus(Durations.parse(text));
    } catch (BadInput e) {
      throw new BadInput(
          flag
              + ": '"
              + text
              + "' is not a time; write it like 7d, 2026-03-17 or 2026-03-17T06:00Z",
          e);
    }
  }
}
