package dev.respot.gcp.wiring;

import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.deployment.Settings;
import dev.respot.gcp.client.Sleep;
import dev.respot.gcp.events.Payloads;
import dev.respot.handler.OnCommand;
import dev.respot.handler.OnEvent;
import dev.respot.notification.OnChange;
import dev.respot.ports.Ports;

/** The handlers on Google's clients, as the functions and the local cloud run them. */
public final class Handlers {
  private final OnEvent events;
  private final OnCommand commands;
  private final OnChange changes;

  public Handlers(FunctionEnvironment environment, Log log) {
    Settings settings = environment.settings();
    Ports ports =
        GoogleCloud.ports(
            environment.connection(),
            settings.deployment(),
            environment.queue(),
            environment.clusters(),
            log);
    events = new OnEvent(ports, settings, Payloads::decode);
    commands = new OnCommand(ports, settings);
    changes = new OnChange(ports, settings, environment.webhook(), Sleep::through);
  }

  /** Throws only to ask for redelivery. */
  public void handle(Messages.Topic topic, Message message) {
    switch (topic) {
      case EVENTS -> events.handle(message);
      case COMMANDS -> commands.handle(message);
      case CHANGES -> changes.handle(message);
    }
  }
}
