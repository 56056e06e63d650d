package dev.respot.benchmark;

import dev.respot.benchmark.Benchmark.Row;
import dev.respot.cli.client.Client;
import dev.respot.cli.dashboard.Dashboard;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** What the dashboard's first page takes with a thousand tasks. */
final class DashboardBenchmark {
  private static final int RUNNING = 100;
  private static final int FINISHED = 900;
  private static final int LOOKS = 21;
  private static final int LOOKS_A_MINUTE = 12;

  private DashboardBenchmark() {}

  static List<Row> run(Path folder) throws IOException {
    try (Fleet fleet = Fleet.frozen(folder, RUNNING)) {
      IntStream.range(0, FINISHED)
          .forEach(n -> fleet.prototype.copyFinished(fleet.cloud, "done-%05d".formatted(n)));
      fleet.cloud.open((topic, message) -> {});
      try (Dashboard dashboard = new Dashboard(Client.local(fleet.folder.resolve("cloud")), 0)) {
        Samples first = look(dashboard, 1);
        AtomicInteger requests = new AtomicInteger();
        fleet.cloud.traffic().beforeHandling(request -> requests.incrementAndGet());
        Samples later = look(dashboard, LOOKS);
        return List.of(
            new Row(
                "a refresh of the dashboard with 1,000 tasks",
                "%s; %d requests a minute"
                    .formatted(later, requests.get() * LOOKS_A_MINUTE / LOOKS),
                "its first look: " + first,
                "under 0.5 s",
                later.median() < 500));
      }
    }
  }

  private static Samples look(Dashboard dashboard, int times) throws IOException {
    Samples samples = new Samples();
    for (int look = 0; look < times; look++) {
      Instant start = Instant.now();
      try (InputStream page = URI.create(dashboard.url()).toURL().openStream()) {
        page.transferTo(OutputStream.nullOutputStream());
      }
      samples.add(start, Instant.now());
    }
    return samples;
  }
}
