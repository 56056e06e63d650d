package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.local.EmbeddedCloud;
import dev.respot.cloud.Log;
import dev.respot.cloudmodel.Pace;
import dev.respot.localcloud.LocalCatalog;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.machine.Zone;
import dev.respot.task.file.shell.ShellWord;
import dev.respot.view.Formats;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "local",
    description =
        "Run a stand-in for Google Cloud until stopped. Its machines are processes on this computer.")
final class LocalCommand extends Subcommand {
  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where it keeps its buckets and machines (or RESPOT_LOCAL).")
  @Nullable Path folder;

  @Option(
      names = "--stockout",
      paramLabel = "ZONE",
      split = ",",
      description = "Zones that have no Spot capacity.")
  List<String> stockouts = new ArrayList<>();

  @Option(
      names = "--quota",
      paramLabel = "N",
      description = "How many machines each region may hold.")
  int quota = Integer.MAX_VALUE;

  @Option(
      names = "--notice",
      paramLabel = "DURATION",
      description = "From the notice of a preemption to the machine's end (default 5s).")
  Duration notice = LocalOptions.DEFAULT.pace().notice();

  @Option(
      names = "--notify",
      paramLabel = "SECRET",
      description = "For tasks that name no webhook: the file in DIR/secrets that holds one's URL.")
  String webhookSecret = "";

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path dir = dir();
    List<Zone> empty =
        stockouts.stream().map(zone -> new Zone(zone.toLowerCase(Locale.ROOT))).toList();
    Pace usual = LocalOptions.DEFAULT.pace();
    LocalOptions options =
        LocalOptions.DEFAULT
            .withPace(new Pace(usual.create(), notice, usual.delete()))
            .withStockouts(empty)
            .withQuota(quota);
    LocalCloud cloud = EmbeddedCloud.start(dir, options, webhookSecret, this::log);
    EmbeddedCloud.closeOnExit(cloud);
    terminal()
        .note(
            "The local cloud is ready at "
                + cloud.endpoint()
                + ". Ctrl-C or kill stops it. In another shell:");
    terminal().note("  export RESPOT_LOCAL=" + ShellWord.joined(List.of(dir.toString())));
    if (LocalCatalog.isIllustrative(dir)) {
      terminal().note("Its prices are built in, and only illustrative.");
    }
    new CountDownLatch(1).await();
    return DONE;
  }

  private Path dir() {
    String fromEnv = Client.localFolder(terminal().env());
    if (folder == null && fromEnv.isEmpty()) {
      throw new BadInput("name a folder for the local cloud, like: respot local --dir /tmp/cloud");
    }
    return requireNonNullElse(folder, Path.of(fromEnv)).toAbsolutePath().normalize();
  }

  private void log(Log.Severity severity, String event, String message, Map<String, ?> fields) {
    if (!event.equals("swept")
        && !(event.equals("prices_read") && LocalCatalog.isIllustrative(dir()))) {
      String task = fields.containsKey("task") ? fields.get("task") + ": " : "";
      terminal().note(Formats.time(Instant.now()) + "  " + task + message);
    }
  }
}
