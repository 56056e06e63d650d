package dev.respot.gcp.gke;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.client.Timestamps;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** A JobSet as the API server gives it. It never says why a pod ended. */
record JobSet(JsonNode json) {
  String name() {
    return json.at("/metadata/name").asText();
  }

  boolean isDeleted() {
    return json.at("/metadata/deletionTimestamp").isTextual();
  }

  boolean isOver() {
    return !json.at("/status/terminalState").asText().isEmpty();
  }

  boolean isSuspended() {
    return json.at("/spec/suspend").asBoolean();
  }

  /** Kueue may have let it go on again before respot looked. */
  boolean wasSuspendedAt(Instant moment) {
    return isSuspended()
        || condition("Suspended")
            .map(it -> Timestamps.parse(it.path("lastTransitionTime").asText()))
            .filter(resumedAt -> !resumedAt.isBefore(moment))
            .isPresent();
  }

  boolean isQueued() {
    return json.at("/metadata/labels").has(ObjectNames.QUEUE_LABEL);
  }

  Optional<String> failure() {
    return condition("Failed").map(it -> it.path("message").asText());
  }

  /** How many pods each replicated job should have, by its name. */
  Map<String, Integer> sizes() {
    Map<String, Integer> sizes = new LinkedHashMap<>();
    for (JsonNode job : json.at("/spec/replicatedJobs")) {
      sizes.put(
          job.path("name").asText(),
          job.path("replicas").asInt() * job.at("/template/spec/parallelism").asInt());
    }
    return sizes;
  }

  private Optional<JsonNode> condition(String type) {
    return json.at("/status/conditions")
        .valueStream()
        .filter(it -> it.path("type").asText().equals(type))
        .findFirst();
  }
}
