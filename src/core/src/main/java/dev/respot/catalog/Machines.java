package dev.respot.catalog;

import dev.respot.cloud.Zone;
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
}
