package dev.respot.gcp.backend;

import dev.respot.backend.Boot;
import dev.respot.deployment.Deployment;
import java.util.Map;
import java.util.TreeMap;

/** The task's labels, and those that mark what a deployment created. */
public final class Labels {
  public static final String DEPLOYMENT = "respot-deployment";

  private Labels() {}

  public static Map<String, String> of(Deployment deployment, Boot boot) {
    Map<String, String> labels = new TreeMap<>(boot.labels());
    labels.put(DEPLOYMENT, deployment.id());
    labels.put("respot-task", boot.task().name());
    labels.put("respot-uid", boot.task().uid());
    return labels;
  }
}
