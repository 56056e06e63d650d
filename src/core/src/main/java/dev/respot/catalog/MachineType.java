package dev.respot.catalog;

import dev.respot.cloud.Zone;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Compute Engine machine type, and the zones that list it.
 *
 * @param accelerator the type of the GPUs that it comes with
 * @param localSsdGb that it comes with
 */
public record MachineType(
    int cpus,
    double memoryGb,
    @Nullable String accelerator,
    int accelerators,
    int localSsdGb,
    List<Zone> zones) {

  public MachineType in(List<Zone> others) {
    return new MachineType(cpus, memoryGb, accelerator, accelerators, localSsdGb, others);
  }
}
