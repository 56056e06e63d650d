package dev.respot.functions;

import dev.respot.cloud.Messages;
import dev.respot.gcp.events.Payloads;
import dev.respot.gcp.wiring.Handlers;
import io.cloudevents.CloudEvent;
import io.cloudevents.CloudEventData;
import io.quarkus.funqy.Funq;
import jakarta.inject.Singleton;

/**
 * The functions. One jar serves them all, and {@code QUARKUS_FUNQY_EXPORT} picks which. Returning
 * acknowledges a message; throwing asks for it again.
 */
@Singleton
public class RespotFunctions {
  private final Handlers handlers;

  RespotFunctions(Handlers handlers) {
    this.handlers = handlers;
  }

  @Funq
  public void onEvent(CloudEvent event) {
    handlers.handle(Messages.Topic.EVENTS, message(event));
  }

  @Funq
  public void onCommand(CloudEvent event) {
    handlers.handle(Messages.Topic.COMMANDS, message(event));
  }

  @Funq
  public void onChange(CloudEvent event) {
    handlers.handle(Messages.Topic.CHANGES, message(event));
  }

  private static Messages.Message message(CloudEvent event) {
    CloudEventData data = event.getData();
    return Payloads.ofDelivery(data == null ? new byte[0] : data.toBytes());
  }
}
