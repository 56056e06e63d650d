package dev.respot.cli.client;

import static java.util.Objects.requireNonNull;

import dev.respot.cli.Terminal;
import dev.respot.cli.render.EventLine;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.gcp.events.Payloads;
import dev.respot.gcp.events.SavedEvent;
import dev.respot.reconcile.Canaries;
import dev.respot.reconcile.Receipt;
import dev.respot.reconcile.handler.OnEvent;
import dev.respot.termination.MachineEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** Sends saved events to the deployment in batches, and prints what became of each. */
public final class Replaying {
  private static final int BATCH = 200;

  private final Client client;
  private final Terminal terminal;
  private final boolean json;
  private final List<SavedEvent> batch = new ArrayList<>();

  public Replaying(Client client, Terminal terminal, boolean json) {
    this.client = client;
    this.terminal = terminal;
    this.json = json;
  }

  public void rehearse(SavedEvent saved) {
    print(
        saved.event(),
        new OnEvent(client.ports, client.settings, Payloads::decode).rehearse(saved.event()));
  }

  public void add(SavedEvent saved) {
    batch.add(saved);
    if (batch.size() == BATCH) {
      flush();
    }
  }

  public void flush() {
    String id = UUID.randomUUID().toString();
    List<Message> messages = new ArrayList<>();
    for (SavedEvent saved : batch) {
      Message message = saved.message().get();
      Map<String, String> attributes = new HashMap<>(message.attributes());
      // Pub/Sub keeps the prefix for itself.
      attributes.keySet().removeIf(key -> key.startsWith("goog") || key.equals(Canaries.ATTRIBUTE));
      attributes.put(Receipt.ATTRIBUTE, id + "/" + messages.size());
      messages.add(new Message(message.data(), attributes));
    }
    client.ports.messages().publish(Messages.Topic.EVENTS, messages);
    Map<String, String> outcomes =
        client
            .await(
                Client.ANSWER_WAIT,
                () ->
                    Optional.of(
                            client
                                .stores
                                .journal()
                                .list(client.paths.receipt(id + "/"), "", Receipt.class))
                        .filter(receipts -> receipts.size() == messages.size()))
            .orElseThrow(Client::noAnswer)
            .stream()
            .collect(Collectors.toMap(Receipt::id, Receipt::message));
    for (int i = 0; i < batch.size(); i++) {
      print(batch.get(i).event(), requireNonNull(outcomes.get(id + "/" + i)));
    }
    batch.clear();
  }

  private void print(MachineEvent event, String outcome) {
    if (json) {
      terminal.jsonLine(EventLine.json(event).put("outcome", outcome));
    } else {
      terminal.say(EventLine.text(event) + " -> " + outcome);
    }
  }
}
