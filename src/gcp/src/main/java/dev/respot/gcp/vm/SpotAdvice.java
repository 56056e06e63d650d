package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Durations;
import dev.respot.cloud.Json;
import dev.respot.cloud.Zone;
import dev.respot.gcp.ApiError;
import dev.respot.gcp.Finding;
import dev.respot.gcp.Protos;
import dev.respot.gcp.RestCalls;
import dev.respot.task.Hardware;
import java.util.List;
import java.util.Optional;

/** Google's guess at whether Spot VMs can be had now. It is a preview, so nothing depends on it. */
final class SpotAdvice {
  private SpotAdvice() {}

  /** Empty for a caller without compute.advice.capacity, and after any other failure. */
  static Optional<Finding> ask(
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
          .filter(best -> best.at("/scores/obtainability").isNumber())
          .map(best -> new Finding(Finding.Level.NOTE, "Spot capacity in " + region, words(best)));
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
