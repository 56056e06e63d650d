package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.Durations;
import dev.respot.cloud.Json;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Hardware;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.Optional;

/** Google's guess at whether Spot VMs can be had now. It is a preview, so nothing depends on it. */
public final class SpotAdvice {
  /** Google calls a score up to this low. */
  private static final double LOW = 0.3;

  private SpotAdvice() {}

  static Optional<Finding> ask(
      RestCalls rest, String project, List<Zone> zones, Hardware hardware, int count) {
    return recommendation(rest, project, zones, hardware, count)
        .map(
            best ->
                new Finding(
                    Finding.Level.NOTE, "Spot capacity in " + zones.get(0).region(), words(best)));
  }

  /** They are unlikely to be had there, or expected to last only a minute. */
  public static boolean isAgainst(RestCalls rest, String project, Zone zone, VmSpec vms) {
    return recommendation(rest, project, List.of(zone), vms.hardware(), vms.count())
        .map(best -> best.path("scores"))
        .filter(
            scores ->
                scores.path("obtainability").asDouble() <= LOW
                    || scores.path("estimatedUptime").asText().equals("60s"))
        .isPresent();
  }

  /** Empty for a caller without compute.advice.capacity, and after any other failure. */
  private static Optional<JsonNode> recommendation(
      RestCalls rest, String project, List<Zone> zones, Hardware hardware, int count) {
    String region = zones.get(0).region();
    ObjectNode request = Json.MAPPER.createObjectNode().put("size", count);
    request.withObject("/instanceProperties/scheduling").put("provisioningModel", "SPOT");
    ObjectNode selection = request.withObject("/instanceFlexibilityPolicy/instanceSelections/task");
    selection.putArray("machineTypes").add(hardware.machineType());
    if (hardware.accelerator() != null) {
      selection
          .putArray("guestAccelerators")
          .addObject()
          .put("acceleratorType", hardware.accelerator())
          .put("acceleratorCount", hardware.acceleratorCount());
    }
    ObjectNode spread =
        request.putObject("distributionPolicy").put("targetShape", "ANY_SINGLE_ZONE");
    zones.forEach(zone -> spread.withArray("zones").addObject().put("zone", "zones/" + zone));
    try {
      String path =
          "/compute/beta/projects/%s/regions/%s/advice/capacity".formatted(project, region);
      return Optional.of(rest.post("compute", path, request).at("/recommendations/0"))
          .filter(best -> best.at("/scores/obtainability").isNumber());
    } catch (ApiError e) {
      return Optional.empty();
    }
  }

  private static String words(JsonNode best) {
    String uptime = best.at("/scores/estimatedUptime").asText();
    return "Google puts the chance of getting it now at %d%%, in %s%s"
        .formatted(
            Math.round(100 * best.at("/scores/obtainability").asDouble()),
            Protos.lastPart(best.at("/shards/0/zone").asText("some zone")),
            uptime.matches("\\d{1,9}s")
                ? ", and expects it to last at least " + Durations.format(Durations.parse(uptime))
                : "");
  }
}
