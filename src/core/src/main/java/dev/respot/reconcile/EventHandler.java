package dev.respot.reconcile;

import dev.respot.cloud.Messages;
import dev.respot.reconcile.handler.OnEvent;
import dev.respot.termination.MachineEvent;

/**
 * Forwards to the handler.
 *
 * @deprecated see {@link OnEvent}
 */
@Deprecated
public final class EventHandler {
  public static final String RECEIPT_ATTRIBUTE = Receipt.ATTRIBUTE;

  /** Reads Google's payloads. */
  public interface Decoder {
    MachineEvent decode(Messages.Message message);
  }

  private final OnEvent handler;

  public EventHandler(Ports ports, Settings settings, Decoder decoder) {
    handler = new OnEvent(ports, settings, decoder::decode);
  }

  public void handle(Messages.Message message) {
    handler.handle(message);
  }

  public String rehearse(MachineEvent event) {
    return handler.rehearse(event);
  }
}
