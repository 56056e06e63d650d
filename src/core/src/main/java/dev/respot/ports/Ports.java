package dev.respot.ports;

import dev.respot.backend.Backends;
import dev.respot.catalog.CatalogSource;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.Timers;
import dev.respot.cloud.Turns;
import dev.respot.cloud.Webhooks;
import dev.respot.command.Command;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Everything outside that the handlers touch. */
@RecordBuilder
public record Ports(
    ObjectStore store,
    Backends backends,
    Messages messages,
    Timers timers,
    InstantSource clock,
    Fanout fanout,
    Turns turns,
    Log log,
    @Nullable CatalogSource catalog,
    @Nullable Webhooks webhooks)
    implements PortsBuilder.With {

  /** Publishes to the commands topic. */
  public void send(List<? extends Command> commands) {
    if (!commands.isEmpty()) {
      messages.publish(
          Messages.Topic.COMMANDS,
          commands.stream().map(command -> new Message(Json.bytes(command), Map.of())).toList());
    }
  }
}
