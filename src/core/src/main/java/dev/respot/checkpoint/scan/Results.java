package dev.respot.checkpoint.scan;

import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.SeriesKey;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The work in a folder, apart from its checkpoints. What a command writes whenever it starts must
 * not count, or one that gets nowhere would never be stopped.
 *
 * @param files the finished ones
 * @param bytes of the databases and rows that are added to, where there is no checkpoint
 * @param lastAt when the last was written; null beside a checkpoint, from which work is repeated
 */
public record Results(long files, long bytes, @Nullable Instant lastAt) {
  public static final Results NONE = new Results(0, 0, null);

  private static final Pattern NO_RESULT =
      Pattern.compile(
          "(?i)\\.(log|out|err|pid|lock|tmp)(\\.\\d+)?$|\\.tfevents\\.|(^|/)core(\\.\\d+)?$"
              + "|(^|/)(wandb|mlruns|\\.hydra|logs?)/"
              + "|(?<![a-z])(logs?|configs?|args|hparams|settings|std(out|err)|heartbeat|status"
              + "|attempt|run_?id|pid)(?![a-z])[^/]*$");
  private static final Pattern ROWS =
      Pattern.compile(
          "(?i)^(?!.*(metric|history|loss)).*\\.(db|sqlite3?|jsonl|ndjson|csv|tsv)(-wal)?$");
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  /** {@code entries} are those of a folder that the next attempt would find, less its saves. */
  static Results of(Stream<Entry> entries, boolean hasCheckpoint) {
    Map<String, Boolean> counts = new HashMap<>();
    Map<Long, Pattern> stamps = new HashMap<>();
    Set<String> files = new HashSet<>();
    long bytes = 0;
    long last = 0;
    for (Entry entry : (Iterable<Entry>) entries::iterator) {
      String path = entry.path();
      boolean mayCount =
          entry.size() > 0
              && counts.computeIfAbsent(
                  Names.withoutNumbers(path), it -> !NO_RESULT.matcher(it).find());
      if (mayCount && !entry.log()) {
        Pattern stamp =
            stamps.computeIfAbsent(entry.time().getEpochSecond() / 86_400, Results::stamp);
        String run = SeriesKey.runOf(Names.withoutIds(Tree.folderOf(path))) + Tree.nameOf(path);
        // One that is named for when it was written is made anew by every attempt.
        if (files.add(stamp.matcher(run).find() ? DIGITS.matcher(run).replaceAll("0") : run)) {
          last = Math.max(last, entry.written());
        }
      } else if (mayCount && !hasCheckpoint && ROWS.matcher(path).matches()) {
        bytes += entry.size();
        last = Math.max(last, entry.written());
      }
    }
    return new Results(
        files.size(), bytes, last == 0 || hasCheckpoint ? null : Instant.ofEpochSecond(0, last));
  }

  /** Matches that day's date, or its neighbours' in other time zones, or a time in seconds. */
  private static Pattern stamp(long epochDay) {
    StringBuilder dates = new StringBuilder();
    for (long day = epochDay - 1; day <= epochDay + 1; day++) {
      LocalDate date = LocalDate.ofEpochDay(day);
      dates.append(date.format(DateTimeFormatter.ofPattern("yyyy'[-_]?'MM'[-_]?'dd'|'")));
      dates
          .append("(?<!\\d)")
          .append(date.atStartOfDay().toEpochSecond(ZoneOffset.UTC) / 100_000)
          .append("\\d{5}|");
    }
    return Pattern.compile(dates.substring(0, dates.length() - 1));
  }

  public boolean isAheadOf(Results other) {
    return files > other.files || (files == other.files && bytes > other.bytes);
  }
}
