package dev.respot.cli;

import dev.respot.cloud.Log;
import dev.respot.gcp.FunctionEnvironment;
import dev.respot.gcp.Handlers;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** A local cloud with the handlers in this process, on the same clients as in production. */
public final class EmbeddedCloud {
  private EmbeddedCloud() {}

  public static LocalCloud start(Path folder, LocalOptions options, Log log) throws IOException {
    LocalCloud cloud = new LocalCloud(folder, options);
    Handlers handlers = new Handlers(FunctionEnvironment.read(cloud.functionEnvironment()), log);
    cloud.open(
        (topic, message) -> {
          try {
            handlers.handle(topic, message);
          } catch (RuntimeException e) {
            log.write(Log.Severity.ERROR, "redelivery", e.toString(), Map.of());
            throw e;
          }
        });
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
