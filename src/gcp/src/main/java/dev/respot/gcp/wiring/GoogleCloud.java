package dev.respot.gcp.wiring;

import dev.respot.backend.Backends;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.Log;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.batch.BatchBackend;
import dev.respot.gcp.catalog.GoogleCatalog;
import dev.respot.gcp.client.BucketStore;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.LockTurns;
import dev.respot.gcp.client.PubSubMessages;
import dev.respot.gcp.client.QueueTimers;
import dev.respot.gcp.client.RestCalls;
import dev.respot.gcp.client.ThreadFanout;
import dev.respot.gcp.gke.GkeBackend;
import dev.respot.gcp.tpu.TpuBackend;
import dev.respot.gcp.vm.AdoptedBackend;
import dev.respot.gcp.vm.VmBackend;
import dev.respot.gcp.webhook.SecretWebhooks;
import dev.respot.ports.Ports;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;

/** Puts the ports together on Google's clients. */
public final class GoogleCloud {
  private GoogleCloud() {}

  /** The ports of a deployment whose timers go to the Cloud Tasks queue of that full name. */
  public static Ports ports(Connection connection, Deployment deployment, String queue, Log log) {
    return ports(connection, deployment, queue, Set.of(), log);
  }

  /** As above, for a deployment that may use the GKE clusters of these paths. */
  public static Ports ports(
      Connection connection, Deployment deployment, String queue, Set<String> clusters, Log log) {
    Fanout fanout = new ThreadFanout();
    return new Ports(
        new BucketStore(connection),
        new Backends(
            List.of(
                new VmBackend(connection, deployment, fanout),
                new TpuBackend(connection, deployment, fanout),
                new BatchBackend(connection, deployment, fanout),
                new GkeBackend(connection, deployment, clusters, fanout),
                new AdoptedBackend(connection))),
        new PubSubMessages(connection, deployment),
        new QueueTimers(connection, deployment, queue),
        InstantSource.system(),
        fanout,
        new LockTurns(),
        log,
        new GoogleCatalog(new RestCalls(connection), fanout),
        new SecretWebhooks(connection, deployment.project()));
  }
}
