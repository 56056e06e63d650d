package dev.respot.functions;

import dev.respot.cloud.Deployment;
import dev.respot.gcp.Connection;
import dev.respot.gcp.FunctionEnvironment;
import dev.respot.gcp.GoogleCloud;
import dev.respot.gcp.Handlers;
import dev.respot.gcp.JsonLog;
import dev.respot.gcp.events.Payloads;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.handler.OnChange;
import dev.respot.reconcile.handler.OnCommand;
import dev.respot.reconcile.handler.OnEvent;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Set;

/** Builds the core's parts, which know nothing of Quarkus. */
@Singleton
class Wiring {
  @Produces
  @Singleton
  Settings settings(FunctionConfig config) {
    return new Settings(
        new Deployment(config.project(), config.deployment()),
        config.watchedProjects().orElse(Set.of()),
        config.allowedServiceAccounts().orElse(Set.of()),
        config.hasCheckpointBucket(),
        FunctionEnvironment.timings(
            config.localEndpoint().isPresent(), config.localTimings().orElse("")));
  }

  @Produces
  @Singleton
  Ports ports(FunctionConfig config, Settings settings) {
    Connection connection =
        config
            .localEndpoint()
            .map(endpoint -> Connection.toLocalCloud(endpoint, config.localToken().orElse("")))
            .orElseGet(Connection::toGoogleCloud);
    Deployment deployment = settings.deployment();
    return GoogleCloud.ports(
        connection,
        deployment,
        config.queue(),
        config.gkeClusters().orElse(Set.of()),
        new JsonLog(System.out, deployment));
  }

  @Produces
  @Singleton
  OnEvent onEvent(Ports ports, Settings settings) {
    return new OnEvent(ports, settings, Payloads::decode);
  }

  @Produces
  @Singleton
  OnCommand onCommand(Ports ports, Settings settings) {
    return new OnCommand(ports, settings);
  }

  @Produces
  @Singleton
  OnChange onChange(FunctionConfig config, Ports ports, Settings settings) {
    return Handlers.onChange(
        ports,
        settings,
        FunctionEnvironment.webhook(
            config.notifySecret().orElse(""), config.notifyOn().orElse("")));
  }
}
