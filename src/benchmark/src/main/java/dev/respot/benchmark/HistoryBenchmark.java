package dev.respot.benchmark;

import dev.respot.benchmark.Benchmark.Row;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** What finished tasks cost the sweep and {@code respot status}. */
final class HistoryBenchmark {
  private static final int RUNNING = 10;
  private static final int RUNS = 5;

  private record Cost(int sweepRequests, Samples status) {}

  private HistoryBenchmark() {}

  static List<Row> run(Path folder) throws Exception {
    try (Fleet fleet = Fleet.frozen(folder, RUNNING)) {
      fleet.open();
      // The first sweep also clears the tasks' outboxes.
      fleet.cloud.sweep();
      fleet.awaitQuiet();
      Cost few = measure(fleet, 0, 100);
      Cost many = measure(fleet, 100, 10_000);
      return List.of(
          new Row(
              "the sweep, with 10 running and 10,000 finished tasks",
              many.sweepRequests() + " requests",
              "with 100 finished: " + few.sweepRequests() + " requests",
              "no more requests",
              many.sweepRequests() <= few.sweepRequests()),
          new Row(
              "`respot status`, with the same",
              many.status().toString(),
              "with 100 finished: " + few.status(),
              "under 2 s",
              many.status().median() < 2000));
    }
  }

  private static Cost measure(Fleet fleet, int finishedSoFar, int finished) throws Exception {
    for (int task = finishedSoFar; task < finished; task++) {
      fleet.prototype.copyFinished(fleet.cloud, "done-%05d".formatted(task));
    }
    AtomicInteger requests = new AtomicInteger();
    fleet.cloud.traffic().beforeHandling(request -> requests.incrementAndGet());
    fleet.cloud.sweep();
    fleet.awaitQuiet();
    Cost cost = new Cost(requests.get(), new Samples());
    Map<String, String> env = Map.of("RESPOT_LOCAL", fleet.folder.resolve("cloud").toString());
    for (int run = 0; run < RUNS; run++) {
      LauncherRun.time(LauncherRun.respot(env, "status"), cost.status());
    }
    return cost;
  }
}
