package dev.respot.reconcile;

import dev.respot.cloud.Messages;
import dev.respot.reconcile.handler.OnCommand;

/**
 * Forwards to the handler.
 *
 * @deprecated see {@link OnCommand}
 */
@Deprecated
public final class CommandHandler {
  private final OnCommand handler;

  public CommandHandler(Ports ports, Settings settings) {
    handler = new OnCommand(ports, settings);
  }

  public void handle(Messages.Message message) {
    handler.handle(message);
  }
}
