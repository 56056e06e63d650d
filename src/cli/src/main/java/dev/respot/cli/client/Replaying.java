package dev.respot.cli.client;

import dev.respot.cli.render.EventLine;
import dev.respot.cli.terminal.Terminal;
import dev.respot.gcp.events.SavedEvent;
import dev.respot.termination.MachineEvent;
import java.util.ArrayList;
import java.util.List;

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
    print(saved.event(), client.rehearse(saved.event()));
  }

  public void add(SavedEvent saved) {
    batch.add(saved);
    if (batch.size() == BATCH) {
      flush();
    }
  }

  public void flush() {
    List<String> outcomes =
        client.sender.replay(batch.stream().map(saved -> saved.message().get()).toList());
    for (int i = 0; i < batch.size(); i++) {
      print(batch.get(i).event(), outcomes.get(i));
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
