package dev.respot.placement;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import org.jspecify.annotations.Nullable;

/**
 * Where the next machines go, and the reason in one sentence.
 *
 * @param pool their GPUs, like {@code A100:8}; null if they have none that the catalog knows.
 *     Machine types with the same GPUs run out together, so refusals and zone statistics go by this
 */
public record Placement(Zone zone, Capacity capacity, String why, @Nullable String pool) {

  /** A task's machines have no pool until there is a catalog, and are the same machines after. */
  public static boolean agree(@Nullable String pool, @Nullable String other) {
    return pool == null || other == null || pool.equals(other);
  }

  public Placement withWhy(String other) {
    return new Placement(zone, capacity, other, pool);
  }
}
