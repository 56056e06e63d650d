package dev.respot.task.keys;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.Zone;
import dev.respot.task.Network;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads the keys that put a task's machines on a network. */
final class NetworkKeys {
  static final List<String> KEYS = List.of("network", "subnets", "externalIp");

  private NetworkKeys() {}

  static Network read(Section keys, List<Zone> zones) {
    Map<String, String> subnets = new TreeMap<>();
    keys.get("subnets")
        .ifPresent(
            field -> {
              field
                  .entries()
                  .forEach(
                      (region, subnet) ->
                          subnets.put(
                              region.toLowerCase(Locale.ROOT),
                              ResourceNames.read(subnet, "a subnet")));
              for (Zone zone : zones) {
                if (!subnets.containsKey(zone.region())) {
                  throw field.error(
                      "has none for the zone %s; add %s: SUBNET", zone, zone.region());
                }
              }
            });
    return new Network(
        keys.get("network").map(name -> ResourceNames.read(name, "a network")).orElse(null),
        subnets,
        keys.get("externalIp").map(Field::bool).orElse(null));
  }

  /**
   * Batch looks up neither from the other, and only the default network's subnets have a known
   * name.
   */
  static Network readForBatch(Section keys, List<Zone> zones) {
    Network network = read(keys, zones);
    if (network.subnets().isEmpty()
        && !requireNonNullElse(network.name(), "default").equals("default")) {
      throw keys.owner()
          .error(
              "Batch needs the network's subnet too; add subnets: {%s: SUBNET}",
              zones.isEmpty() ? "REGION" : zones.get(0).region());
    } else if (network.name() == null
        && !network.subnets().values().stream().allMatch("default"::equals)) {
      throw keys.owner().error("Batch needs the subnets' network too; add network: NETWORK");
    }
    return network;
  }
}
