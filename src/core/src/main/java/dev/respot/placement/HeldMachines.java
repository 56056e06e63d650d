package dev.respot.placement;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The machines that a task holds.
 *
 * @param since when they were granted, which is when their changeover began
 * @param pool as in {@link Placement#pool}
 */
public record HeldMachines(Zone zone, Capacity capacity, Instant since, @Nullable String pool) {}
