package dev.respot.gcp.vm;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.Finding.Level;
import dev.respot.gcp.client.RestCalls;
import dev.respot.gcp.client.ThreadFanout;
import dev.respot.machine.Hardware;
import dev.respot.machine.Network;
import dev.respot.machine.Zone;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Compares what a task's machines need with Compute's quotas, in a region and in all of them. */
public final class Quotas {
  private static final String ALL_REGIONS = "_ALL_REGIONS";

  private Quotas() {}

  /** For a caller that knows no zone, so the region's usual ones are asked for the type. */
  public static List<Finding> check(
      RestCalls rest, String project, String region, Hardware hardware, int count) {
    List<Zone> zones =
        Stream.of("-b", "-c", "-a").map(letter -> new Zone(region + letter)).toList();
    return check(rest, project, zones, hardware, Network.DEFAULT, count);
  }

  /** The zones are of one region. */
  public static List<Finding> check(
      RestCalls rest,
      String project,
      List<Zone> zones,
      Hardware hardware,
      Network network,
      int count) {
    String region = zones.get(0).region();
    Map<String, JsonNode> quotas = new HashMap<>();
    for (String scope : List.of("/regions/" + region + "?fields=quotas", "?fields=quotas")) {
      rest.get("compute", "/compute/v1/projects/" + project + scope)
          .path("quotas")
          .forEach(quota -> quotas.putIfAbsent(quota.path("metric").asText(), quota));
    }
    List<Finding> findings = new ArrayList<>();
    new ZoneMachineTypes(rest, new ThreadFanout(), project)
        .find(hardware.machineType(), zones)
        .map(type -> needs(hardware, network, type))
        .orElse(Map.of())
        .forEach(
            (metric, each) -> findings.addAll(validator(quotas, metric, each * count, region)));
    return findings;
  }

  private static List<Finding> validator(
      Map<String, JsonNode> quotas, String metric, int needed, String region) {
    boolean isCpus = metric.endsWith("CPUS");
    JsonNode standard = quotas.getOrDefault(metric, isCpus ? quotas.get("CPUS") : null);
    JsonNode preemptible = quotas.get(isCpus ? "PREEMPTIBLE_CPUS" : "PREEMPTIBLE_" + metric);
    if (standard == null && preemptible == null && metric.endsWith("_GPUS")) {
      String detail =
          "this API does not show it, and the task needs "
              + needed
              + "; see the console's Quotas page";
      return List.of(new Finding(Level.NOTE, metric + " in " + region, detail));
    }
    // Spot uses the standard quota until the region has been granted a preemptible one.
    boolean separate = preemptible != null && preemptible.path("limit").asDouble() > 0;
    return Stream.of(separate ? preemptible : null, standard)
        .filter(Objects::nonNull)
        .map(quota -> validator(quota, needed, region, separate && quota.equals(standard)))
        .toList();
  }

  private static Finding validator(
      JsonNode quota, int needed, String region, boolean onlyForFallback) {
    String metric = quota.path("metric").asText();
    boolean isGlobal = metric.endsWith(ALL_REGIONS);
    String subject = isGlobal ? metric : metric + " in " + region;
    long limit = quota.path("limit").asLong();
    long free = limit - quota.path("usage").asLong();
    String detail =
        "the task needs "
            + needed
            + ", and "
            + (limit < 0 ? "there is no limit" : free + " are free");
    if (limit < 0 || free >= needed) {
      return new Finding(Level.OK, subject, detail);
    }
    return onlyForFallback
        ? new Finding(Level.NOTE, subject, detail + ", so it cannot fall back on demand there")
        : new Finding(
            Level.FAIL,
            subject,
            detail
                + "; ask for more on the console's Quotas page"
                + (isGlobal ? "" : ", or drop the region's zones"));
  }

  /** For one machine, by the quotas' names. */
  private static Map<String, Integer> needs(Hardware hardware, Network network, JsonNode type) {
    Map<String, Integer> needs = new TreeMap<>(Map.of("INSTANCES", 1));
    JsonNode own = type.at("/accelerators/0");
    String gpu =
        own.isMissingNode() ? hardware.accelerator() : own.path("guestAcceleratorType").asText();
    if (gpu != null) {
      int gpus = own.path("guestAcceleratorCount").asInt(hardware.acceleratorCount());
      needs.put(
          gpu.replace("tesla-", "").replace('-', '_').toUpperCase(Locale.ROOT) + "_GPUS", gpus);
      needs.put("GPUS" + ALL_REGIONS, gpus);
    }
    // A type that comes with GPUs needs no CPU quota, and a series without its own shares CPUS.
    if (own.isMissingNode()) {
      String series = hardware.machineType().replaceFirst("-.*", "").toUpperCase(Locale.ROOT);
      needs.put(series.equals("E2") ? "CPUS" : series + "_CPUS", type.path("guestCpus").asInt());
      needs.put("CPUS" + ALL_REGIONS, type.path("guestCpus").asInt());
    }
    String disk =
        hardware.diskType() != null
            ? hardware.diskType()
            : InstanceBody.usualDiskType(hardware).orElse("");
    if (disk.matches("pd-(balanced|ssd|standard)")) {
      needs.put(
          disk.equals("pd-standard") ? "DISKS_TOTAL_GB" : "SSD_TOTAL_GB",
          requireNonNullElse(hardware.diskGb(), Hardware.DEFAULT_DISK_GB));
    }
    if (!Boolean.FALSE.equals(network.externalIp())) {
      needs.put("IN_USE_ADDRESSES", 1);
    }
    return needs;
  }
}
