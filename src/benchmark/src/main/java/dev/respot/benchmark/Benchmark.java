package dev.respot.benchmark;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.respot.e2e.Invoker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;

/** Run by {@code src/benchmark/run}: prints each figure beside its baseline, as Markdown. */
public final class Benchmark {
  private static final double MAX_JAR_MB = 85;

  /** One line of the table. */
  record Row(String measure, String figure, String baseline, String target, boolean met) {}

  private interface Measurement {
    List<Row> take(Path folder) throws Exception;
  }

  private Benchmark() {}

  /** Exits by itself, because Google's clients leave threads behind. */
  public static void main(String[] arguments) {
    try {
      System.exit(run(arguments));
    } catch (Exception | AssertionError e) {
      System.err.print(Throwables.getStackTraceAsString(e));
      System.exit(1);
    }
  }

  private static int run(String[] arguments) throws Exception {
    Map<String, Measurement> all = new LinkedHashMap<>();
    all.put("warm", RelaunchBenchmark::warm);
    all.put("cold", RelaunchBenchmark::cold);
    all.put("notice", NoticeBenchmark::run);
    all.put("files", LargeFolderBenchmark::run);
    all.put("storm", StormBenchmark::thousand);
    all.put("offers", StormBenchmark::choosing);
    all.put("scale", StormBenchmark::tenThousand);
    all.put("fanin", PipelineBenchmark::fanIn);
    all.put("pipeline", PipelineBenchmark::large);
    all.put("dashboard", DashboardBenchmark::run);
    all.put("history", HistoryBenchmark::run);
    all.put("explain", ExplainBenchmark::one);
    all.put("million", ExplainBenchmark::million);
    all.put("checkpoints", folder -> ScanBenchmark.manyCheckpoints());
    all.put("aged", ScanBenchmark::agedFolders);
    all.put("jar", folder -> jar());
    List<String> chosen = arguments.length == 0 ? List.copyOf(all.keySet()) : List.of(arguments);
    if (!all.keySet().containsAll(chosen)) {
      System.err.println("usage: src/benchmark/run [--no-build] [ROW...], from " + all.keySet());
      return 2;
    }
    System.out.println("| Measure | respot | Baseline | Target | Met |\n|---|---|---|---|---|");
    for (String name : chosen) {
      Path folder = Files.createTempDirectory("respot-benchmark");
      try {
        requireNonNull(all.get(name)).take(folder).forEach(Benchmark::print);
      } finally {
        PathUtils.deleteDirectory(folder);
      }
    }
    return 0;
  }

  private static void print(Row row) {
    System.out.printf(
        "| %s | %s | %s | %s | %s |%n",
        row.measure(), row.figure(), row.baseline(), row.target(), row.met() ? "yes" : "**no**");
  }

  private static List<Row> jar() throws Exception {
    double megabytes = Files.size(Invoker.JAR) / 1e6;
    return List.of(
        new Row(
            "the function jar",
            "%.1f MB".formatted(megabytes),
            "",
            "at most " + MAX_JAR_MB + " MB",
            megabytes <= MAX_JAR_MB));
  }
}
