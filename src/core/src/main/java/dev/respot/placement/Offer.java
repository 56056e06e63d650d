package dev.respot.placement;

import static java.util.Objects.requireNonNullElse;

import dev.respot.machine.Capacity;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Quote;
import dev.respot.machine.Zone;
import org.jspecify.annotations.Nullable;

/**
 * Machines in a zone, on one kind of capacity.
 *
 * @param price of all of them together; null if nothing is known of it
 * @param pool as in {@link Placement#pool}
 * @param speed null for the usual, which is 1
 */
public record Offer(
    MachineSpec machine,
    Zone zone,
    Capacity capacity,
    @Nullable Quote price,
    @Nullable String pool,
    @Nullable Double speed) {

  public Quote quote() {
    return requireNonNullElse(price, Quote.UNKNOWN);
  }

  public boolean isPriced() {
    return quote().usdPerHour(capacity) != null;
  }

  /** Zero if it is not known. */
  public double usdPerHour() {
    return requireNonNullElse(quote().usdPerHour(capacity), 0.0);
  }

  public double workPerHour() {
    return requireNonNullElse(speed, 1.0);
  }

  public Placement placed(String why) {
    return new Placement(zone, capacity, why, pool);
  }
}
