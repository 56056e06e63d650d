package dev.respot.cli.command;

import dev.respot.base.Bundled;
import dev.respot.cli.client.Client;
import dev.respot.cli.local.EmbeddedCloud;
import dev.respot.localcloud.Folders;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Train a small model through two preemptions on a fresh local cloud. Needs only Python 3.")
final class DemoCommand extends Subcommand {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Where to write the report. The default is a new temporary file.")
  @Nullable Path output;

  @Option(
      names = "--dashboard",
      description = "Afterwards, serve the dashboard of this cloud until stopped.")
  boolean dashboard;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("respot-demo");
    Path workdir = Files.createDirectory(folder.resolve("workdir"));
    Bundled.copy("cli/demo/", List.of("task.yaml", "train.py"), workdir);
    EmbeddedCloud.closeOnExit(() -> Folders.delete(folder));
    terminal()
        .sayNow(
            "Starting a local cloud: Google's APIs on loopback, with real processes as its machines.");
    Path cloudFolder = folder.resolve("cloud");
    try (LocalCloud cloud =
        EmbeddedCloud.start(
            cloudFolder, LocalOptions.DEFAULT, (severity, event, message, fields) -> {})) {
      DemoStory story = new DemoStory(cloud, cloudFolder, workdir, terminal());
      boolean wentWell = story.tell();
      story.report(output != null ? output : Files.createTempFile("respot-report-", ".html"));
      if (dashboard) {
        DashboardCommand.serve(Client.local(cloudFolder), 0, terminal());
      }
      terminal().note("To look around in the live dashboard, run: respot demo --dashboard");
      return wentWell ? DONE : FAILED;
    }
  }
}
