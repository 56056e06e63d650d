package dev.respot.catalog;

import static java.util.Comparator.comparingInt;

import dev.respot.machine.Zone;
import java.util.List;
import java.util.Map;

/**
 * What Compute Engine sells, and where.
 *
 * @param types by name
 * @param accelerators the zones of each accelerator type
 */
public record Machines(Map<String, MachineType> types, Map<String, List<Zone>> accelerators) {
  public static final Machines NONE = new Machines(Map.of(), Map.of());

  /** Of two types at one price, or at none that is known, the smaller is taken. */
  List<Map.Entry<String, MachineType>> smallestFirst() {
    return types.entrySet().stream()
        .sorted(
            Map.Entry.<String, MachineType>comparingByValue(
                    comparingInt(MachineType::cpus).thenComparingDouble(MachineType::memoryGb))
                .thenComparing(Map.Entry::getKey))
        .toList();
  }

  /** A custom shape is not listed, and is sold where its series is. */
  List<Zone> zonesOfCustom(String name) {
    int custom = name.indexOf("custom-");
    MachineType usual =
        custom < 0
            ? null
            : types.get((custom == 0 ? "n1-" : name.substring(0, custom)) + "standard-4");
    return usual == null ? List.of() : usual.zones();
  }
}
