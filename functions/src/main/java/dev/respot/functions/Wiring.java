package dev.respot.functions;

import dev.respot.gcp.client.JsonLog;
import dev.respot.gcp.wiring.FunctionEnvironment;
import dev.respot.gcp.wiring.Handlers;
import io.quarkus.runtime.Startup;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.Config;

/** Builds the handlers, which know nothing of Quarkus. */
@Singleton
class Wiring {
  @Produces
  @Singleton
  @Startup
  Handlers handlers(Config config) {
    // The raw value tells a variable that is empty from one that is not set.
    FunctionEnvironment environment =
        FunctionEnvironment.read(name -> config.getConfigValue(name).getRawValue());
    return new Handlers(environment, new JsonLog(System.out, environment.settings().deployment()));
  }
}
