package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.mirror.Entry;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultsTest {
  private static final long WRITTEN =
      Instant.parse("2027-01-05T12:00:00Z").getEpochSecond() * 1_000_000_000;

  private static Entry entry(String path, long size, boolean isLog) {
    return new Entry(path, "v", 0, WRITTEN, size, null, null, isLog, false, false, false);
  }

  @ParameterizedTest
  @CsvSource({
    "part-1.parquet, part-2.parquet, true",
    "days/2019-03-01.csv, days/2019-03-02.csv, true",
    "cache/0a1b2c3d4e5f.json, cache/9f8e7d6c5b4a.json, true",
    "train-1.log, train-2.log, false",
    "config_1.yaml, config_2.yaml, false",
    "outputs/2027-01-05/11-00-00/a.png, outputs/2027-01-05/12-00-00/a.png, false",
    "run_1799146800/a.png, run_1799150400/a.png, false",
    "version_0/a.png, version_1/a.png, false",
    "runs/0a1b2c3d4e5f/a.png, runs/9f8e7d6c5b4a/a.png, false"
  })
  void aSecondFileIsProgressUnlessEveryAttemptWouldMakeOne(
      String first, String second, boolean is) {
    Results before = Results.of(Stream.of(entry(first, 9, false)), false);
    Results after = Results.of(Stream.of(entry(first, 9, false), entry(second, 9, false)), false);
    assertThat(after.isAheadOf(before)).isEqualTo(is);
  }

  @Test
  void aDatabaseThatGrowsIsProgressOnlyWhereThereIsNoCheckpoint() {
    assertThat(Results.of(Stream.of(entry("study.db", 9, true)), false).bytes()).isEqualTo(9);
    assertThat(Results.of(Stream.of(entry("study.db", 9, true)), true).bytes()).isZero();
    assertThat(Results.of(Stream.of(entry("metrics.csv", 9, true)), false).bytes()).isZero();
  }
}
