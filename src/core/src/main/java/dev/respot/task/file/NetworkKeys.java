package dev.respot.task.file;

import static dev.respot.task.file.ValueType.BOOL;
import static dev.respot.task.file.ValueType.entriesOf;
import static dev.respot.task.file.ValueType.resource;
import static java.util.Objects.requireNonNullElse;

import dev.respot.machine.Network;
import dev.respot.machine.Zone;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Declares and reads the keys that put a task's machines on a network. */
final class NetworkKeys {
  private static final ValueType<String> SUBNET = resource("a subnet");

  static final KeyGroup KEYS = new KeyGroup();
  private static final Key<String> NETWORK =
      KEYS.add(
          Key.of("network", resource("a network"), "A name or a path.").defaultsTo("`default`"));
  private static final Key<Map<String, Field>> SUBNETS =
      KEYS.add(
          Key.of(
                  "subnets",
                  entriesOf(SUBNET),
                  "`REGION: SUBNET`, for every region in `zones`. With `regions`, one that has none is left out. Batch needs both `network` and `subnets`, unless the network is `default`.")
              .orElse(Map.of()));
  private static final Key<Boolean> EXTERNAL_IP =
      KEYS.add(
          Key.of(
                  "externalIp",
                  BOOL,
                  "Without an external address, the subnet needs Private Google Access, and Cloud NAT to reach anything else.")
              .defaultsTo("`true`"));

  private NetworkKeys() {}

  static Network read(Section keys, List<Zone> zones) {
    Map<String, String> subnets = new TreeMap<>();
    SUBNETS
        .get(keys)
        .forEach(
            (region, subnet) -> subnets.put(region.toLowerCase(Locale.ROOT), SUBNET.read(subnet)));
    for (Zone zone : zones) {
      if (SUBNETS.isIn(keys) && !subnets.containsKey(zone.region())) {
        throw SUBNETS.error(keys, "has none for the zone %s; add %s: SUBNET", zone, zone.region());
      }
    }
    return new Network(NETWORK.orNull(keys), subnets, EXTERNAL_IP.orNull(keys));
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
