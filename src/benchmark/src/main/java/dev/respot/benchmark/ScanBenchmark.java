package dev.respot.benchmark;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.benchmark.Benchmark.Row;
import dev.respot.checkpoint.AgentRun;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Samples;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.List;

/** Counts what scanning a checkpoint folder costs, in a bucket in memory. */
final class ScanBenchmark {
  private static final int FILES = 100;

  private record Cost(int requests, String words) {}

  private ScanBenchmark() {}

  /** Old and large folders, as the real agent uploads them, each at two sizes. */
  static List<Row> agedFolders(Path folder) throws IOException {
    return List.of(
        growth(folder, "attempts", 30),
        growth(folder, "saves", 200),
        growth(folder, "files", 5000));
  }

  private static Row growth(Path folder, String what, int count) throws IOException {
    Cost small = relaunch(folder, what, count);
    Cost large = relaunch(folder, what, count * 10);
    return new Row(
        "a relaunch's scans after %,d %s".formatted(count * 10, what),
        large.words(),
        "after %,d: %s".formatted(count, small.words()),
        "at most 10 times the requests",
        large.requests() <= small.requests() * 10);
  }

  /** One scan as the attempt ends, and one for the next attempt's manifest. */
  private static Cost relaunch(Path folder, String what, int count) throws IOException {
    Bucket bucket = AgentRun.bucketOf(AgentRun.of(folder, "aged_folders", what, count).last());
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadCpuTime();
    Json.bytes(AgentRun.manifest(CheckpointScan.ofAttempt(bucket, AgentRun.SPEC, Choice.NEWEST)));
    ScanResult next = CheckpointScan.beforeAttempt(bucket, AgentRun.SPEC, Choice.NEWEST);
    Json.bytes(AgentRun.manifest(next));
    double seconds = (threads.getCurrentThreadCpuTime() - before) / 1e9;
    assertThat(requireNonNull(next.resume()).guessed()).isFalse();
    return new Cost(
        bucket.listPages + bucket.reads,
        "%,d objects, %d listing pages, %d reads, %.2f CPU s"
            .formatted(bucket.paths().size(), bucket.listPages, bucket.reads, seconds));
  }

  static List<Row> manyCheckpoints() {
    Bucket small = scanned(1_000);
    Bucket large = scanned(10_000);
    return List.of(
        new Row(
            "one scan of 10,000 checkpoints of " + FILES + " files",
            words(large),
            "of 1,000: " + words(small),
            "only the folder's listing grows",
            large.reads == small.reads && large.listPages - small.listPages == 9));
  }

  private static String words(Bucket bucket) {
    return "%d listing pages, %d ranged reads, %,d bytes"
        .formatted(bucket.listPages, bucket.reads, bucket.bytesRead);
  }

  /** Hugging Face checkpoints that are nearly all weight shards, of which the newest is torn. */
  private static Bucket scanned(int checkpoints) {
    Bucket bucket = new Bucket();
    byte[] shard = Samples.whole(".safetensors");
    for (int step = 1; step <= checkpoints; step++) {
      String folder = "checkpoint-" + step + "/";
      for (int file = 1; file <= FILES - 6; file++) {
        bucket.put(folder + "model-" + file + "-of-94.safetensors", shard);
      }
      bucket.put(folder + "model.safetensors.index.json", "{}");
      bucket.saveHuggingFace(step, "");
    }
    bucket.remove("checkpoint-" + checkpoints + "/trainer_state.json");
    assertThat(requireNonNull(bucket.scan().resume()).step()).isEqualTo(checkpoints - 1);
    return bucket;
  }
}
