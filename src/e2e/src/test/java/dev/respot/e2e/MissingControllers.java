package dev.respot.e2e;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.backend.Unit;
import dev.respot.base.Hashes;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;

/** Plays the JobSet controller, the scheduler and the kubelets, which {@link ApiServer} lacks. */
record MissingControllers(ApiServer server, String namespace) {
  private static final String JOBSET = "jobset.sigs.k8s.io/";

  /**
   * Makes the unit's Jobs under strict validation, and awaits the pods that the real controller
   * makes of them.
   */
  List<String> createJobs(Unit unit) {
    JsonNode set = list("jobsets", unit).get(0);
    int pods = 0;
    ObjectNode jobs = Json.MAPPER.createObjectNode().put("apiVersion", "v1").put("kind", "List");
    for (JsonNode replicated : set.at("/spec/replicatedJobs")) {
      for (int index = 0; index < replicated.path("replicas").asInt(); index++) {
        jobs.withArray("items").add(job(set, replicated, index));
        pods += replicated.at("/template/spec/parallelism").asInt();
      }
    }
    kubectl(jobs.toString(), "create", "--validate=strict", "--warnings-as-errors", "-f", "-");
    return awaitPods(unit, pods);
  }

  private static JsonNode job(JsonNode set, JsonNode replicated, int index) {
    String name = replicated.path("name").asText();
    ObjectNode job =
        replicated
            .path("template")
            .<ObjectNode>deepCopy()
            .put("apiVersion", "batch/v1")
            .put("kind", "Job");
    job.withObject("/metadata")
        .put("name", set.at("/metadata/name").asText() + "-" + name + "-" + index)
        .putArray("ownerReferences")
        .addObject()
        .put("apiVersion", set.path("apiVersion").asText())
        .put("kind", "JobSet")
        .put("name", set.at("/metadata/name").asText())
        .put("uid", set.at("/metadata/uid").asText())
        .put("controller", true)
        .put("blockOwnerDeletion", true);
    job.withObject("/spec/template/metadata/labels")
        .put(JOBSET + "replicatedjob-name", name)
        .put(JOBSET + "job-index", Integer.toString(index));
    return job;
  }

  /** Those that have yet to get a node, once there are so many. */
  List<String> awaitPods(Unit unit, int count) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                list("pods", unit).stream()
                    .filter(pod -> !pod.path("spec").has("nodeName"))
                    .map(pod -> pod.at("/metadata/name").asText())
                    .sorted()
                    .toList(),
            pods -> pods.size() == count);
  }

  static String nodeOf(String pod) {
    return "node-" + Hashes.hex(pod, 8);
  }

  void run(String pod) {
    kubectl(
        "{\"apiVersion\": \"v1\", \"kind\": \"Binding\", \"metadata\": {\"name\": \"%s\"}, \"target\": {\"name\": \"%s\"}}"
            .formatted(pod, nodeOf(pod)),
        "create",
        "--raw=/api/v1/namespaces/" + namespace + "/pods/" + pod + "/binding",
        "-f",
        "-");
    setStatus(
        pod,
        "{\"phase\": \"Running\", \"podIP\": \"10.8.0.5\", \"podIPs\": [{\"ip\": \"10.8.0.5\"}]}");
  }

  /** Its node shuts down, and it exits so. */
  void shutDown(String pod, String phase) {
    setStatus(
        pod,
        """
        {"phase": "%s", "reason": "Terminated", "message": "Pod was terminated in response to imminent node shutdown.",
         "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet", "lastTransitionTime": "%s"}]}"""
            .formatted(phase, Instant.now().truncatedTo(ChronoUnit.SECONDS)));
  }

  /** What a kubelet does once a pod that is being deleted has stopped. */
  void finishDeletions(Unit unit) {
    for (JsonNode pod : list("pods", unit)) {
      String name = pod.at("/metadata/name").asText();
      if (pod.path("metadata").has("deletionTimestamp")
          && pod.at("/metadata/deletionGracePeriodSeconds").asInt() > 0) {
        setStatus(name, "{\"phase\": \"Failed\"}");
        kubectl("", "delete", "pod", name, "--force", "--wait=false", "--ignore-not-found");
      }
    }
  }

  List<JsonNode> list(String kind, Unit unit) {
    try {
      return Json.MAPPER
          .readTree(
              kubectl("", "get", kind, "--selector=respot-unit=" + unit.name(), "--output=json"))
          .path("items")
          .valueStream()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void setStatus(String pod, String status) {
    kubectl(
        "", "patch", "pod", pod, "--subresource=status", "--patch={\"status\": " + status + "}");
  }

  String kubectl(String input, String... arguments) {
    return server.kubectl(
        input,
        Stream.concat(Stream.of("--namespace=" + namespace), Stream.of(arguments))
            .toArray(String[]::new));
  }
}
