package dev.respot.machine;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One Cloud Batch job for each attempt.
 *
 * @param job the user's own job as JSON, for every setting that respot does not own
 */
public record BatchSpec(Hardware hardware, Network network, @Nullable String job)
    implements HardwareSpec {
  public static final String BACKEND = "batch";

  @Override
  public String backend() {
    return BACKEND;
  }

  @Override
  public String describe() {
    return hardware.machineType() + " on Batch";
  }

  @Override
  public boolean offers(Capacity capacity) {
    return hardware.offers(capacity);
  }

  @Override
  public Devices devices() {
    return hardware.devices();
  }

  @Override
  public Optional<MachineSpec> larger() {
    return hardware.larger().map(larger -> new BatchSpec(larger, network, job));
  }
}
