package dev.respot.localcloud;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * A small catalog in Google's own form. It is illustrative: near Google's zones and list prices of
 * July 2026, and never a quote.
 */
final class IllustrativeCatalog {
  /**
   * Where something is sold.
   *
   * @param letters of the zones
   * @param dearer the on-demand price there, over us-central1's
   * @param spot the Spot price there, over the on-demand one
   */
  private record Place(String region, String letters, double dearer, double spot) {
    List<String> zones() {
      return letters.chars().mapToObj(letter -> region + "-" + (char) letter).toList();
    }
  }

  private static final List<Place> L4 =
      List.of(
          new Place("us-central1", "abc", 1, 0.562),
          new Place("us-east1", "bc", 1, 0.562),
          new Place("us-east4", "ac", 0.997, 0.441),
          new Place("us-west1", "ab", 1, 0.562),
          new Place("europe-west1", "bc", 1.101, 0.459),
          new Place("europe-west3", "ab", 1.179, 0.6),
          new Place("europe-west4", "abc", 1.051, 0.525));
  private static final List<Place> A100 =
      List.of(
          new Place("us-central1", "abcf", 1, 0.525),
          new Place("us-east1", "b", 1, 0.525),
          new Place("us-west1", "b", 1, 0.525),
          new Place("us-west4", "b", 1.071, 0.462),
          new Place("europe-west4", "ab", 1.02, 0.452));
  private static final List<Place> A100_80GB =
      List.of(
          new Place("us-central1", "ac", 1, 0.544),
          new Place("us-east4", "c", 1.126, 0.415),
          new Place("europe-west4", "a", 1.101, 0.528));
  private static final List<Place> H100 =
      List.of(
          new Place("us-central1", "abc", 1, 0.572),
          new Place("us-east4", "abc", 1.001, 0.41),
          new Place("us-west1", "ab", 1, 0.572),
          new Place("europe-west1", "bc", 1.1, 0.391),
          new Place("europe-west3", "c", 1.18, 0.41),
          new Place("europe-west4", "bc", 1.272, 0.392));
  private static final List<Place> TPUS =
      List.of(
          new Place("us-central1", "a", 1, 0.3),
          new Place("us-east5", "ab", 1, 0.35),
          new Place("europe-west4", "ab", 1.1, 0.35));
  private static final List<Place> EVERYWHERE =
      List.of(
          new Place("us-central1", "abcf", 1, 0.42),
          new Place("us-east1", "bcd", 1, 0.42),
          new Place("us-east4", "abc", 1.126, 0.36),
          new Place("us-east5", "abc", 1, 0.38),
          new Place("us-west1", "abc", 1, 0.42),
          new Place("us-west4", "abc", 1.126, 0.4),
          new Place("europe-west1", "bcd", 1.1, 0.38),
          new Place("europe-west3", "abc", 1.288, 0.4),
          new Place("europe-west4", "abc", 1.101, 0.36));

  final List<JsonNode> machineTypes = new ArrayList<>();
  final List<JsonNode> acceleratorTypes = new ArrayList<>();

  /** By zone. */
  final Map<String, List<String>> tpuTypes = new TreeMap<>();

  private final Map<String, JsonNode> skus = new LinkedHashMap<>();

  IllustrativeCatalog() {
    addGpuMachines();
    addPlainMachines();
    TPUS.forEach(
        place ->
            place
                .zones()
                .forEach(
                    zone ->
                        tpuTypes.put(
                            zone, List.of("v5litepod-4", "v5litepod-8", "v5litepod-16", "v6e-8"))));
    attached("TpuV5e", "TPU", 1.2, TPUS);
    attached("TpuV6e", "TPU", 2.7, TPUS);
    attached("SSD backed Local Storage", "LocalSSD", 0.08, EVERYWHERE);
  }

  List<JsonNode> skus() {
    return List.copyOf(skus.values());
  }

  private void addGpuMachines() {
    for (int cpus : List.of(4, 8, 12, 16, 24, 32, 48, 96)) {
      int gpus = cpus % 24 == 0 ? cpus / 12 : 1;
      type("g2-standard-" + cpus, cpus, cpus * 4, L4).forEach(with("nvidia-l4", gpus, 0));
    }
    for (int gpus : List.of(1, 2, 4, 8)) {
      type("a2-highgpu-" + gpus + "g", 12 * gpus, 85 * gpus, A100)
          .forEach(with("nvidia-tesla-a100", gpus, 0));
      type("a2-ultragpu-" + gpus + "g", 12 * gpus, 170 * gpus, A100_80GB)
          .forEach(with("nvidia-a100-80gb", gpus, gpus));
      type("a3-highgpu-" + gpus + "g", 26 * gpus, 234 * gpus, H100)
          .forEach(with("nvidia-h100-80gb", gpus, 2 * gpus));
    }
    type("a2-megagpu-16g", 96, 1360, A100.subList(0, 1)).forEach(with("nvidia-tesla-a100", 16, 0));
    host("G2", 0.024988212, 0.002927448, L4);
    host("A2", 0.031611, 0.004237, A100);
    host("A2", 0.031611, 0.004237, A100_80GB);
    host("A3", 0.025498, 0.00222, H100);
    attached("Nvidia L4 GPU", "GPU", 0.560040239, L4);
    attached("Nvidia Tesla A100 GPU", "GPU", 2.933908, A100);
    attached("Nvidia Tesla A100 80GB GPU", "GPU", 3.92808, A100_80GB);
    attached("Nvidia H100 80GB GPU", "GPU", 9.79655, H100);
    attached("Nvidia Tesla T4 GPU", "GPU", 0.35, L4);
    L4.forEach(
        place -> place.zones().forEach(zone -> acceleratorTypes.add(in(zone, "nvidia-tesla-t4"))));
  }

  private void addPlainMachines() {
    for (int cpus : List.of(2, 4, 8, 16, 32)) {
      type("e2-standard-" + cpus, cpus, cpus * 4, EVERYWHERE);
      type("n1-standard-" + cpus, cpus, cpus * 3.75, EVERYWHERE);
      type("n2-standard-" + cpus, cpus, cpus * 4, EVERYWHERE);
    }
    type("e2-micro", 2, 1, EVERYWHERE);
    type("e2-small", 2, 2, EVERYWHERE);
    type("e2-medium", 2, 4, EVERYWHERE);
    host("E2", 0.021811, 0.002923, EVERYWHERE);
    host("N1 Predefined", 0.031611, 0.004237, EVERYWHERE);
    host("N2", 0.031611, 0.004237, EVERYWHERE);
  }

  private List<ObjectNode> type(String name, int cpus, double memoryGb, List<Place> places) {
    List<ObjectNode> types =
        places.stream()
            .flatMap(place -> place.zones().stream())
            .map(
                zone ->
                    in(zone, name).put("guestCpus", cpus).put("memoryMb", (int) (memoryGb * 1024)))
            .toList();
    machineTypes.addAll(types);
    return types;
  }

  private static Consumer<ObjectNode> with(String accelerator, int count, int localSsds) {
    return type -> {
      type.putArray("accelerators")
          .addObject()
          .put("guestAcceleratorType", accelerator)
          .put("guestAcceleratorCount", count);
      if (localSsds > 0) {
        type.putObject("bundledLocalSsds").put("partitionCount", localSsds);
      }
    };
  }

  private static ObjectNode in(String zone, String name) {
    return Json.MAPPER.createObjectNode().put("name", name).put("zone", zone);
  }

  private void host(String series, double coreUsd, double ramUsd, List<Place> places) {
    String core = series + " Instance Core";
    String ram = series + " Instance Ram";
    sold(core, "Spot Preemptible " + core, "CPU", coreUsd, places);
    sold(ram, "Spot Preemptible " + ram, "RAM", ramUsd, places);
  }

  private void attached(String part, String group, double usd, List<Place> places) {
    sold(part, part + " attached to Spot Preemptible VMs", group, usd, places);
  }

  private void sold(String onDemand, String spot, String group, double usd, List<Place> places) {
    for (Place place : places) {
      sku(onDemand, "OnDemand", group, usd * place.dearer(), place.region());
      sku(spot, "Preemptible", group, usd * place.dearer() * place.spot(), place.region());
    }
  }

  private void sku(String part, String usageType, String group, double usd, String region) {
    String description = part + " running in " + region;
    ObjectNode sku =
        Json.MAPPER
            .createObjectNode()
            .put("description", description)
            .put("serviceProviderName", "Illustrative");
    sku.putObject("category")
        .put("resourceFamily", group.equals("LocalSSD") ? "Storage" : "Compute")
        .put("resourceGroup", group)
        .put("usageType", usageType);
    sku.putArray("serviceRegions").add(region);
    long nanos = Math.round(usd * 1e9);
    sku.putArray("pricingInfo")
        .addObject()
        .putObject("pricingExpression")
        .put("usageUnit", Map.of("RAM", "GiBy.h", "LocalSSD", "GiBy.mo").getOrDefault(group, "h"))
        .putArray("tieredRates")
        .addObject()
        .putObject("unitPrice")
        .put("currencyCode", "USD")
        .put("units", Long.toString(nanos / 1_000_000_000))
        .put("nanos", nanos % 1_000_000_000);
    skus.putIfAbsent(description, sku);
  }
}
