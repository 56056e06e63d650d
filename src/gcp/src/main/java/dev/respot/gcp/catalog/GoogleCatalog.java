package dev.respot.gcp.catalog;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.catalog.CatalogSource;
import dev.respot.catalog.MachineType;
import dev.respot.catalog.Machines;
import dev.respot.catalog.ProjectLimits;
import dev.respot.catalog.Rates;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Fanout;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.RestCalls;
import dev.respot.gcp.vm.SpotAdvice;
import dev.respot.machine.Gpu;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The catalog's source on the Billing Catalog, Compute and Cloud TPU APIs. */
public record GoogleCatalog(RestCalls rest, Fanout fanout) implements CatalogSource {
  /** Compute Engine, and Cloud TPU for the chips before v5. */
  private static final List<String> SERVICES = List.of("6F81-5844-456A", "E000-3F24-B8AA");

  /** Small enough for a function's heap and for one call's time limit. */
  private static final int SKUS_PER_PAGE = 2000;

  /**
   * All types in all zones take about a hundred pages, so they are listed in parts, side by side.
   */
  private static final List<String> TYPE_NAMES =
      List.of("c[0-3].*", "c[^0-3].*", "n[0-2].*", "n[^0-2].*", "[^cn].*");

  private static final int GIB_PER_SSD = 375;

  @Override
  public Machines machines(String project) {
    return ApiError.asking(
        "listing machine types",
        () -> {
          Map<String, MachineType> types = new TreeMap<>();
          fanout.map(TYPE_NAMES, names -> types(project, names)).forEach(types::putAll);
          requireSome(types.size(), "Compute listed no machine types");
          return new Machines(types, accelerators(project));
        });
  }

  private Map<String, MachineType> types(String project, String names) {
    Map<String, MachineType> types = new HashMap<>();
    Map<String, List<Zone>> zones = new HashMap<>();
    new Listings(rest)
        .aggregated(
            project,
            "machineTypes",
            "name eq " + names,
            "name,guestCpus,memoryMb,accelerators,bundledLocalSsds,deprecated",
            (zone, type) -> {
              if (addZone(zones, type, zone)) {
                types.computeIfAbsent(type.path("name").asText(), any -> shape(type));
              }
            });
    types.replaceAll((name, type) -> type.in(sorted(requireNonNull(zones.get(name)))));
    return types;
  }

  private static MachineType shape(JsonNode type) {
    return new MachineType(
        type.path("guestCpus").asInt(),
        type.path("memoryMb").asDouble() / 1024,
        type.at("/accelerators/0/guestAcceleratorType").textValue(),
        type.at("/accelerators/0/guestAcceleratorCount").asInt(),
        type.at("/bundledLocalSsds/partitionCount").asInt() * GIB_PER_SSD,
        "");
  }

  private Map<String, List<Zone>> accelerators(String project) {
    Map<String, List<Zone>> zones = new TreeMap<>();
    new Listings(rest)
        .aggregated(
            project,
            "acceleratorTypes",
            "",
            "name,deprecated",
            (zone, type) -> addZone(zones, type, zone));
    zones.keySet().removeIf(name -> Gpu.ofAcceleratorType(name).isEmpty());
    return zones;
  }

  /** Says whether the zone still sells it. One that is only deprecated can be had. */
  private static boolean addZone(Map<String, List<Zone>> zones, JsonNode type, String zone) {
    return Zone.isValid(zone)
        && !type.at("/deprecated/state").asText().matches("OBSOLETE|DELETED")
        && zones
            .computeIfAbsent(type.path("name").asText(), any -> new ArrayList<>())
            .add(new Zone(zone));
  }

  @Override
  public Map<String, List<Zone>> tpus(String project) {
    return ApiError.asking(
        "listing TPU types",
        () -> {
          String root = "/v2/projects/" + project + "/locations";
          List<String> locations = new ArrayList<>();
          new Listings(rest)
              .each(
                  "tpu",
                  root + "?pageSize=500",
                  "locations",
                  place -> locations.add(place.path("locationId").asText()));
          List<Zone> zones =
              sorted(locations.stream().filter(Zone::isValid).map(Zone::new).toList());
          List<List<String>> sold = fanout.map(zones, zone -> tpuTypes(root + "/" + zone));
          Map<String, List<Zone>> tpus = new TreeMap<>();
          for (int i = 0; i < zones.size(); i++) {
            for (String type : sold.get(i)) {
              tpus.computeIfAbsent(type, any -> new ArrayList<>()).add(zones.get(i));
            }
          }
          return tpus;
        });
  }

  private List<String> tpuTypes(String zone) {
    List<String> types = new ArrayList<>();
    try {
      new Listings(rest)
          .each(
              "tpu",
              zone + "/acceleratorTypes?pageSize=500",
              "acceleratorTypes",
              type -> types.add(type.path("type").asText()));
    } catch (ApiError e) {
      // A zone that is closed to the project sells it nothing.
      if (e.isTransient()) {
        throw e;
      }
    }
    return types.stream().distinct().toList();
  }

  @Override
  public Rates rates() {
    return ApiError.asking(
        "reading the Billing Catalog",
        () -> {
          Skus skus = new Skus();
          for (String service : SERVICES) {
            String path =
                "/v1/services/%s/skus?currencyCode=USD&pageSize=%d"
                    .formatted(service, SKUS_PER_PAGE);
            new Listings(rest).each("cloudbilling", path, "skus", skus::add);
          }
          Rates rates = skus.rates();
          requireSome(rates.skus(), "the Billing Catalog listed no SKUs");
          return rates;
        });
  }

  @Override
  public ProjectLimits projectLimits(String project) {
    return ApiError.asking(
        "reading the quotas and subnets of " + project,
        new ProjectLimitsReader(rest, project)::read);
  }

  @Override
  public boolean advisesAgainst(String project, MachineSpec machine, Zone zone) {
    return machine instanceof VmSpec vms && SpotAdvice.isAgainst(rest, project, zone, vms);
  }

  /** An empty answer must not replace what is known. */
  private static void requireSome(int count, String otherwise) {
    if (count == 0) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, otherwise);
    }
  }

  private static List<Zone> sorted(List<Zone> zones) {
    return zones.stream().distinct().sorted(comparing(Zone::name)).toList();
  }
}
