package dev.respot.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.Json;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Measures the scans of a relaunch in old and large folders. docs/performance.md has the command.
 */
class ScanBenchmark {
  @TempDir Path scratch;

  @ParameterizedTest
  @CsvSource({"attempts, 30", "saves, 200", "files, 5000"})
  void requestsGrowNoFasterThanTheFolder(String what, int count) throws IOException {
    assertThat(relaunch(what, count) * 10).isGreaterThanOrEqualTo(relaunch(what, count * 10));
  }

  /** One scan as the attempt ends, and one for the next attempt's manifest. Gives the requests. */
  private int relaunch(String what, int count) throws IOException {
    Bucket bucket = AgentRun.bucketOf(AgentRun.of(scratch, "aged_folders", what, count).last());
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadCpuTime();
    Json.bytes(AgentRun.manifest(Survey.ofAttempt(bucket, AgentRun.SPEC, Choice.NEWEST)));
    Findings next = Survey.beforeAttempt(bucket, AgentRun.SPEC, Choice.NEWEST);
    Json.bytes(AgentRun.manifest(next));
    double seconds = (threads.getCurrentThreadCpuTime() - before) / 1e9;
    assertThat(next.resume().guessed()).isFalse();
    System.out.printf(
        "%,d %s: %,d objects, %d listing pages, %d reads, %.2f CPU s; %,d files restored with %s%n",
        count,
        what,
        bucket.paths().size(),
        bucket.listPages,
        bucket.reads,
        seconds,
        next.folder().size(),
        next.resume().path());
    return bucket.listPages + bucket.reads;
  }
}
