package dev.respot.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.cli.client.Client;
import dev.respot.cli.render.Table;
import dev.respot.cloud.Json;
import dev.respot.store.Rejections.Rejected;
import dev.respot.view.Formats;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "rejected",
    description =
        "List the messages that the deployment could not read. Send them again with: replay --rejected")
final class RejectedCommand extends Subcommand {
  private static final int PREVIEW_CHARS = 40;

  @Option(
      names = "--json",
      description =
          "Print each as a line of JSON, with its data in base64; replay reads that form.")
  boolean json;

  @Override
  public Integer call() {
    Client client = connect();
    List<Rejected> kept = client.deployment.rejected();
    if (json) {
      kept.forEach(rejected -> terminal().jsonLine(Json.MAPPER.valueToTree(rejected)));
    } else if (kept.isEmpty()) {
      terminal().note("No message has been rejected.");
    } else {
      Table table = new Table("TIME", "ID", "TOPIC", "STARTS WITH", "WHY");
      for (Rejected rejected : kept) {
        String text = new String(rejected.message().data(), UTF_8);
        table.add(
            Formats.time(rejected.at()),
            rejected.id(),
            rejected.topic(),
            text.substring(0, Math.min(text.length(), PREVIEW_CHARS)),
            rejected.why());
      }
      table.print(terminal());
    }
    return DONE;
  }
}
