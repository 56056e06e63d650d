package dev.respot.gcp.gke;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as the GKE API describes it.
 *
 * @param location a region or a zone
 * @param zones where it may have nodes; empty if that is not limited
 * @param poolsWithoutIdentity node pools whose pods would act as the node
 */
record Cluster(
    String project,
    String location,
    String name,
    Endpoint endpoint,
    Set<String> zones,
    boolean hasWorkloadIdentity,
    List<String> poolsWithoutIdentity,
    boolean isAutopilot) {

  /**
   * Where its API server answers.
   *
   * @param certificate in base64; null for the DNS endpoint, which has a public one
   */
  record Endpoint(String url, @Nullable String certificate) {}

  /** {@code scheme} is that of Google's own endpoints, which the local cloud serves as http. */
  static Cluster of(String project, JsonNode json, String scheme) {
    JsonNode dns = json.at("/controlPlaneEndpointsConfig/dnsEndpointConfig");
    Endpoint endpoint =
        dns.path("allowExternalTraffic").asBoolean()
            ? new Endpoint(scheme + "://" + dns.path("endpoint").asText(), null)
            : new Endpoint(
                "https://" + json.path("endpoint").asText(),
                json.at("/masterAuth/clusterCaCertificate").asText());
    boolean isAutopilot = json.at("/autopilot/enabled").asBoolean();
    List<JsonNode> pools = json.path("nodePools").valueStream().toList();
    Set<String> zones =
        Stream.concat(
                Stream.of(
                    json.path("locations"), json.at("/autoscaling/autoprovisioningLocations")),
                pools.stream().map(pool -> pool.path("locations")))
            .flatMap(JsonNode::valueStream)
            .map(JsonNode::asText)
            .collect(toCollection(TreeSet::new));
    return new Cluster(
        project,
        json.path("location").asText(),
        json.path("name").asText(),
        endpoint,
        isAutopilot ? Set.of() : zones,
        !json.at("/workloadIdentityConfig/workloadPool").asText().isEmpty(),
        pools.stream()
            .filter(
                pool ->
                    !pool.at("/config/workloadMetadataConfig/mode").asText().equals("GKE_METADATA"))
            .map(pool -> pool.path("name").asText())
            .toList(),
        isAutopilot);
  }

  /** As Terraform's {@code gke_clusters} lists it. */
  String path() {
    return "projects/%s/locations/%s/clusters/%s".formatted(project, location, name);
  }

  boolean isIn(String region) {
    return location.equals(region) || location.startsWith(region + "-");
  }

  /** What {@code gcloud container clusters get-credentials} calls it. */
  String context() {
    return String.join("_", "gke", project, location, name);
  }
}
