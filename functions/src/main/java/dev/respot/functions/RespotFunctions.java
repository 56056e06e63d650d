package dev.respot.functions;

import dev.respot.cloud.Messages;
import dev.respot.gcp.events.Payloads;
import dev.respot.reconcile.handler.OnChange;
import dev.respot.reconcile.handler.OnCommand;
import dev.respot.reconcile.handler.OnEvent;
import io.cloudevents.CloudEvent;
import io.cloudevents.CloudEventData;
import io.quarkus.funqy.Funq;
import jakarta.enterprise.inject.spi.CDI;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;

/**
 * The functions. One jar serves them all, and {@code QUARKUS_FUNQY_EXPORT} picks which. Returning
 * acknowledges a message; throwing asks for it again.
 */
@Singleton
public class RespotFunctions {
  private final OnEvent events;
  private final OnCommand commands;
  private final OnChange changes;

  @Inject
  RespotFunctions(OnEvent events, OnCommand commands, OnChange changes) {
    this.events = events;
    this.commands = commands;
    this.changes = changes;
  }

  /**
   * Takes the handlers from the running container.
   *
   * @deprecated have the functions injected
   */
  @Deprecated
  public RespotFunctions() {
    this(
        CDI.current().select(OnEvent.class).get(),
        CDI.current().select(OnCommand.class).get(),
        CDI.current().select(OnChange.class).get());
  }

  @Funq
  public void onEvent(CloudEvent event) {
    events.handle(message(event));
  }

  @Funq
  public void onCommand(CloudEvent event) {
    commands.handle(message(event));
  }

  @Funq
  public void onChange(CloudEvent event) {
    changes.handle(message(event));
  }

  private static Messages.Message message(CloudEvent event) {
    CloudEventData data = event.getData();
    return Payloads.ofDelivery(data == null ? new byte[0] : data.toBytes());
  }
}
