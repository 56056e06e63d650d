package dev.respot.cli.local;

import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.command.Command;
import dev.respot.gcp.wiring.FunctionEnvironment;
import dev.respot.gcp.wiring.Handlers;
import dev.respot.localcloud.Broker;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** A local cloud with the handlers in this process, on the same clients as in production. */
public final class EmbeddedCloud {
  private EmbeddedCloud() {}

  public static LocalCloud start(Path folder, LocalOptions options, Log log) throws IOException {
    return start(folder, options, "", log);
  }

  /** {@code webhookSecret} is the deployment's own webhook, or is empty. */
  public static LocalCloud start(Path folder, LocalOptions options, String webhookSecret, Log log)
      throws IOException {
    LocalCloud cloud = new LocalCloud(folder, options);
    Map<String, String> environment = new HashMap<>(cloud.functionEnvironment());
    environment.put(FunctionEnvironment.NOTIFY_SECRET, webhookSecret);
    Handlers handlers = new Handlers(FunctionEnvironment.read(environment::get), log);
    // The first command then finds a catalog, and one that matches the folder's files.
    Command refresh = new Command.Refresh(UUID.randomUUID().toString(), true);
    handlers.handle(Messages.Topic.COMMANDS, new Message(Json.bytes(refresh), Map.of()));
    Broker.Sink sink =
        (topic, message) -> {
          try {
            handlers.handle(topic, message);
          } catch (RuntimeException e) {
            log.write(Log.Severity.ERROR, "redelivery", e.toString(), Map.of());
            throw e;
          }
        };
    cloud.broker().deliverChangesTo(sink);
    cloud.open(sink);
    return cloud;
  }

  /** Cleans up after a local cloud when the process ends, even by Ctrl-C. */
  public static void closeOnExit(AutoCloseable cleanUp) {
    Runnable close =
        () -> {
          try {
            cleanUp.close();
          } catch (Exception e) {
            System.err.println("respot: while stopping the local cloud: " + e);
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(close));
  }
}
