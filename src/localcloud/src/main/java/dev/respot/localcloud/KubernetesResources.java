package dev.respot.localcloud;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloudmodel.JobSets.JobSet;
import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.Pod.Trouble;
import dev.respot.cloudmodel.Stock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/** The model's JobSets, pods and events, as Kubernetes would show them. */
final class KubernetesResources {
  private static final String SHUTDOWN =
      "Pod was terminated in response to imminent node shutdown.";
  private static final int GRACE_SECONDS = 30;
  private static final Map<Trouble, String> DISRUPTIONS =
      Map.of(
          Trouble.NODE_SHUTDOWN, "TerminationByKubelet",
          Trouble.NODE_GONE, "DeletionByPodGC",
          Trouble.DRAIN, "EvictionByEvictionAPI",
          Trouble.HIGHER_PRIORITY, "PreemptionByScheduler");

  private KubernetesResources() {}

  static ObjectNode object(String kind, String name) {
    ObjectNode object = Json.MAPPER.createObjectNode().put("apiVersion", "v1").put("kind", kind);
    object.putObject("metadata").put("name", name);
    return object;
  }

  static JsonNode jobSet(JobSet set) {
    ObjectNode json = ((ObjectNode) requireNonNull(set.request().body())).deepCopy();
    json.withObject("/spec").put("suspend", set.isSuspended());
    if (set.isDeleted()) {
      json.withObject("/metadata").put("deletionTimestamp", stamp(Instant.now()));
    }
    if (set.hasFailed()) {
      json.withObject("/status").put("terminalState", "Failed");
    }
    if (set.resumedAt() != null) {
      condition(json.withObject("/status"), "Suspended", set.isSuspended(), set.resumedAt());
    }
    return json;
  }

  static JsonNode pod(Pod pod) {
    JsonNode template = JobSetReader.templateOf(pod);
    ObjectNode json = object("Pod", pod.name());
    ObjectNode metadata =
        json.withObject("/metadata").put("creationTimestamp", stamp(pod.createdAt()));
    metadata.set(
        "labels",
        template
            .at("/metadata/labels")
            .<ObjectNode>deepCopy()
            .put("jobset.sigs.k8s.io/replicatedjob-name", pod.group().name())
            .put("jobset.sigs.k8s.io/job-index", Integer.toString(pod.job()))
            .put("batch.kubernetes.io/job-completion-index", Integer.toString(pod.index())));
    if (pod.hasFinalizer()) {
      metadata.set("finalizers", template.at("/metadata/finalizers"));
    }
    if (pod.deletedAt() != null) {
      metadata
          .put("deletionTimestamp", stamp(pod.deletedAt().plusSeconds(GRACE_SECONDS)))
          .put("deletionGracePeriodSeconds", GRACE_SECONDS);
    }
    json.set("spec", template.path("spec").<ObjectNode>deepCopy().put("nodeName", pod.node()));
    status(json.putObject("status"), pod, template.at("/spec/containers/0"));
    return json;
  }

  private static void status(ObjectNode status, Pod pod, JsonNode container) {
    status.put(
        "phase", pod.stoppedAt() != null ? "Failed" : pod.isRunning() ? "Running" : "Pending");
    Trouble trouble = pod.shownTrouble().orElse(null);
    if (trouble != null && DISRUPTIONS.containsKey(trouble)) {
      condition(status, "DisruptionTarget", true, requireNonNull(pod.troubleAt()))
          .put("reason", DISRUPTIONS.get(trouble))
          .put(
              "message",
              trouble == Trouble.NODE_SHUTDOWN ? SHUTDOWN : "the local cloud took its node");
    }
    if (pod.node() == null) {
      condition(status, "PodScheduled", false, pod.createdAt()).put("reason", "Unschedulable");
      return;
    }
    ObjectNode state =
        status
            .put("podIP", "127.0.0.1")
            .putArray("containerStatuses")
            .addObject()
            .put("name", container.path("name").asText())
            .putObject("state");
    if (!pod.set().isPullable()) {
      state
          .putObject("waiting")
          .put("reason", "ErrImagePull")
          .put("message", "failed to pull image " + container.path("image") + ": no such host");
    } else if (pod.stoppedAt() == null || trouble == Trouble.NODE_GONE) {
      state.putObject("running");
    } else {
      boolean isKilled = trouble == Trouble.OUT_OF_MEMORY;
      state
          .putObject("terminated")
          .put("exitCode", isKilled ? 137 : 143)
          .put("reason", isKilled ? "OOMKilled" : "Error")
          .put("finishedAt", stamp(pod.stoppedAt()));
    }
  }

  static ObjectNode event(Pod pod, String reason) {
    String lack = pod.shortage() == Stock.Shortage.QUOTA ? "quota exceeded" : "out of resources";
    ObjectNode event =
        object("Event", pod.name() + "." + reason)
            .put("reason", reason)
            .put(
                "message",
                pod.shortage() == null
                    ? reason
                    : "Node scale up in zones %s failed: GCE %s."
                        .formatted(pod.set().name().zone(), lack));
    event.putObject("involvedObject").put("kind", "Pod").put("name", pod.name());
    return event;
  }

  /** As the sink would send it. */
  static Message logEntry(Pod pod, String reason, Instant now) {
    String project = pod.set().name().project();
    ObjectNode entry =
        Json.MAPPER
            .createObjectNode()
            .put("logName", "projects/" + project + "/logs/events")
            .put("timestamp", now.toString());
    entry.withObject("/resource/labels").put("project_id", project);
    entry.set("jsonPayload", event(pod, reason));
    return new Message(entry.toString().getBytes(UTF_8), Map.of());
  }

  private static ObjectNode condition(
      ObjectNode status, String type, boolean holds, Instant since) {
    return status
        .withArray("conditions")
        .addObject()
        .put("type", type)
        .put("status", holds ? "True" : "False")
        .put("lastTransitionTime", stamp(since));
  }

  /** Kubernetes counts whole seconds. */
  private static String stamp(Instant at) {
    return at.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
