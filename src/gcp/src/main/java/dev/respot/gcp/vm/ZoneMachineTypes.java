package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Fanout;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Hardware;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks Compute which of a task's zones have its machine types. */
public record ZoneMachineTypes(RestCalls rest, Fanout fanout, String project) {
  private static final String FIX = "choose from gcloud compute machine-types list";

  public List<Finding> check(Hardware hardware, List<Zone> zones) {
    return hardware.allMachineTypes().stream().map(type -> check(type, zones)).toList();
  }

  /** What the first zone that has the type says of it. */
  Optional<JsonNode> find(String type, List<Zone> zones) {
    return zones.stream().flatMap(zone -> find(type, zone).stream()).findFirst();
  }

  private Finding check(String type, List<Zone> zones) {
    List<Optional<JsonNode>> found = fanout.map(zones, zone -> find(type, zone));
    String lacking =
        IntStream.range(0, zones.size())
            .filter(i -> found.get(i).isEmpty())
            .mapToObj(i -> zones.get(i).name())
            .collect(Collectors.joining(", "));
    String subject = "the machine type";
    String absent = type + " is not sold in " + lacking;
    JsonNode any = found.stream().flatMap(Optional::stream).findFirst().orElse(null);
    if (any == null) {
      return new Finding(Finding.Level.FAIL, subject, absent + "; " + FIX);
    }
    Finding rankedOffer = Deprecation.finding(any, subject, type, FIX);
    return rankedOffer.level() == Finding.Level.OK && !lacking.isEmpty()
        ? new Finding(
            Finding.Level.NOTE, subject, absent + "; the task can run only in its other zones")
        : rankedOffer;
  }

  private Optional<JsonNode> find(String type, Zone zone) {
    String path = "/compute/v1/projects/%s/zones/%s/machineTypes/%s".formatted(project, zone, type);
    return ApiError.unlessAbsent(() -> rest.get("compute", path));
  }
}
