package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Replaying;
import dev.respot.cloud.Messages;
import dev.respot.gcp.events.Payloads;
import dev.respot.gcp.events.SavedEvent;
import dev.respot.store.Rejections;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "replay",
    description =
        "Send saved events through the deployment's handler. Old ones are recorded and harm nothing.")
final class ReplayCommand extends Subcommand {
  @Mixin EventSources sources;

  @Option(names = "--dry-run", description = "Show what would be done and why, and change nothing.")
  boolean dryRun;

  @Option(
      names = "--rejected",
      description = "Replay the events that the deployment rejected, in place of files.")
  boolean rejected;

  @Option(names = "--json", description = "Print one line of JSON for each event.")
  boolean json;

  @Override
  public Integer call() {
    if (rejected && !sources.paths.isEmpty()) {
      throw new BadInput("give files or --rejected, not both");
    }
    Client client = connect();
    Replaying replaying = new Replaying(client, terminal(), json);
    Consumer<SavedEvent> each = dryRun ? replaying::rehearse : replaying::add;
    int status = DONE;
    if (rejected) {
      List<Rejections.Rejected> events =
          client.deployment.rejected().stream()
              .filter(kept -> kept.topic() == Messages.Topic.EVENTS)
              .toList();
      events.forEach(
          kept -> each.accept(new SavedEvent(Payloads.decode(kept.message()), kept::message)));
      if (events.isEmpty()) {
        terminal().note("No event has been rejected.");
      }
    } else {
      status = sources.read(terminal(), each);
    }
    replaying.flush();
    return status;
  }
}
