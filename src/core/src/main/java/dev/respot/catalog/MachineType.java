package dev.respot.catalog;

import static java.util.stream.Collectors.joining;

import dev.respot.machine.Zone;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Compute Engine machine type.
 *
 * @param accelerator the type of the GPUs that it comes with
 * @param localSsdGb that it comes with
 * @param zoneNames those that list it, between spaces. Every cold start reads the catalog, which
 *     would otherwise be 50,000 objects, of which a task needs few
 */
public record MachineType(
    int cpus,
    double memoryGb,
    @Nullable String accelerator,
    int accelerators,
    int localSsdGb,
    String zoneNames) {

  public MachineType in(List<Zone> zones) {
    String names = zones.stream().map(Zone::name).collect(joining(" "));
    return new MachineType(cpus, memoryGb, accelerator, accelerators, localSsdGb, names);
  }

  public List<Zone> zones() {
    return Stream.of(zoneNames.split(" ", -1))
        .filter(name -> !name.isEmpty())
        .map(Zone::new)
        .toList();
  }
}
