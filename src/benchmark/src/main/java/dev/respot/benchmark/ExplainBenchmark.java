package dev.respot.benchmark;

import dev.respot.benchmark.Benchmark.Row;
import dev.respot.cloud.Json;
import dev.respot.e2e.Rig;
import dev.respot.e2e.ThisHost;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code respot explain}, of one entry and of a million. */
final class ExplainBenchmark {
  private static final Path ENTRY = Rig.ROOT.resolve("events/preempted.json");
  private static final int RUNS = 9;

  private ExplainBenchmark() {}

  static List<Row> one(Path folder) throws Exception {
    Samples own = new Samples();
    Samples version = new Samples();
    for (int run = 0; run < RUNS; run++) {
      LauncherRun.time(LauncherRun.respot(Map.of(), "explain", ENTRY.toString()), own);
      LauncherRun.time(new ProcessBuilder(ThisHost.JAVA, "-version"), version);
    }
    return List.of(
        new Row(
            "`respot explain` of one event",
            "%s: %.0f times".formatted(own, own.times(version)),
            "`java -version`: " + version,
            "within 30 times",
            own.times(version) <= 30));
  }

  static List<Row> million(Path folder) throws Exception {
    Samples tenth = explain(folder, 100_000);
    Samples all = explain(folder, 1_000_000);
    return List.of(
        new Row(
            "`respot explain` of 1,000,000 entries in a 256 MB heap",
            "%s: %.1f times".formatted(all, all.times(tenth)),
            "100,000 entries: " + tenth,
            "linear: at most 12 times",
            all.times(tenth) <= 12));
  }

  /** Pipes in JSON Lines, each about another machine, and checks that each was explained. */
  private static Samples explain(Path folder, int entries) throws Exception {
    var entry = Json.MAPPER.readTree(ENTRY.toFile());
    String id = entry.at("/resource/labels/instance_id").asText();
    String line = entry + "\n";
    Path output = folder.resolve("explained");
    Samples samples = new Samples();
    Instant start = Instant.now();
    Process process =
        LauncherRun.respot(Map.of("RESPOT_JAVA_OPTS", "-Xmx256m"), "explain", "--json", "-")
            .redirectOutput(output.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (Writer input = process.outputWriter()) {
      for (int machine = 1; machine <= entries; machine++) {
        input.write(line.replace(id, Integer.toString(machine)));
      }
    }
    int status = process.waitFor();
    samples.add(start, Instant.now());
    try (Stream<String> lines = Files.lines(output)) {
      if (status != 0 || lines.filter(each -> each.contains("PREEMPTED")).count() != entries) {
        throw new IOException("respot explain did not explain every entry");
      }
    }
    return samples;
  }
}
