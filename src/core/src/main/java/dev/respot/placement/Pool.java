package dev.respot.placement;

import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Machines that come and go together: those of one kind in one zone.
 *
 * @param name as in {@link Placement#pool}
 * @param offers by {@code SPOT} and {@code ON_DEMAND}, which stands for any fallback
 */
record Pool(
    Zone zone,
    @Nullable String name,
    Price price,
    Map<Capacity, Offer> offers,
    ZoneStats zoneStats) {

  boolean holds(HeldMachines running) {
    return zone.equals(running.zone()) && Placement.agree(name, running.pool());
  }

  double spotUsd() {
    return price.spotUsdPerHour();
  }
}
