package dev.respot.functions;

import io.smallrye.config.ConfigMapping;
import java.util.Optional;
import java.util.Set;

/** The function's settings. Terraform gives each as a variable, like {@code RESPOT_PROJECT}. */
@ConfigMapping(prefix = "respot")
public interface FunctionConfig {
  String project();

  String deployment();

  /** The Cloud Tasks queue of the timers. */
  String queue();

  Optional<Set<String>> watchedProjects();

  Optional<Set<String>> allowedServiceAccounts();

  boolean hasCheckpointBucket();

  Optional<Set<String>> gkeClusters();

  /** The deployment's own webhook. */
  Optional<String> notifySecret();

  Optional<String> notifyOn();

  /** This and the rest are set only by a local cloud. */
  Optional<String> localEndpoint();

  Optional<String> localToken();

  Optional<String> localTimings();
}
