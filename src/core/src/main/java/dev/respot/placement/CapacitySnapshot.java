package dev.respot.placement;

import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.machine.Zone;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What is on sale, and what all of the deployment's tasks have lately seen of it.
 *
 * @param zoneStats by pool, or by the machines' description where they have no pool
 */
public record CapacitySnapshot(Catalog catalog, Map<String, MachineStats> zoneStats) {
  public static final CapacitySnapshot NONE = new CapacitySnapshot(Catalog.NONE, Map.of());

  /**
   * Of one pool's Spot capacity.
   *
   * @param troubled zones that are out, preempting many, or advised against
   */
  public record MachineStats(Map<Zone, ZoneStats> zones, Set<Zone> troubled) {
    public static final MachineStats NONE = new MachineStats(Map.of(), Set.of());
  }

  /** The names under which a task's zone statistics are kept. */
  public static List<String> subjects(TaskSpec spec, Catalog catalog) {
    List<String> pools = MachineOption.pools(spec.machine(), catalog);
    return pools.isEmpty() ? List.of(spec.machine().describe()) : pools;
  }

  public MachineStats statsOf(TaskSpec spec, Offer offer) {
    return zoneStats.getOrDefault(subject(spec, offer), MachineStats.NONE);
  }

  public static String subject(TaskSpec spec, Offer offer) {
    return offer.pool() != null ? offer.pool() : spec.machine().describe();
  }
}
