package dev.respot.placement;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Price;
import dev.respot.cloud.Zone;
import dev.respot.task.MachineSpec;
import dev.respot.task.TaskSpec;
import org.jspecify.annotations.Nullable;

/**
 * Machines in a zone, on one kind of capacity.
 *
 * @param price of all of them together; null if it is not known
 */
public record Offer(MachineSpec machine, Zone zone, Capacity capacity, @Nullable Price price) {
  /** The machines that the task wants now, at its own prices. */
  public static Offer of(TaskSpec spec, Placement placement) {
    return new Offer(
        spec.machine(),
        placement.zone(),
        placement.capacity(),
        spec.economy().prices().get(placement.zone().name()));
  }

  /** Zero if it is not known. */
  public double usdPerHour() {
    return price == null ? 0 : price.usdPerHour(capacity);
  }
}
