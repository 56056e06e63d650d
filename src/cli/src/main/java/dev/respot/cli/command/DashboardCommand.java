package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.dashboard.Dashboard;
import dev.respot.cli.terminal.Terminal;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "dashboard",
    description = "Serve a live page of every task and pipeline, to this computer alone.")
final class DashboardCommand extends Subcommand {
  private static final int MAX_PORT = 0xFFFF;

  @Option(names = "--port", paramLabel = "N", description = "The default is any free one.")
  int port;

  @Override
  public Integer call() throws InterruptedException {
    if (port < 0 || port > MAX_PORT) {
      throw new BadInput("--port: " + port + " is no port; write one up to " + MAX_PORT);
    }
    Client client = connect();
    // A cloud that cannot be read is told of here, and not in the browser.
    client.tasks.find("any");
    serve(client, port, terminal());
    return DONE;
  }

  /** Until the process ends. */
  static void serve(Client client, int port, Terminal terminal) throws InterruptedException {
    try (Dashboard dashboard = new Dashboard(client, port)) {
      terminal.sayNow(dashboard.url());
      terminal.note(
          "Open that address in a browser. Whoever has it can act as you; Ctrl-C stops it.");
      new CountDownLatch(1).await();
    }
  }
}
