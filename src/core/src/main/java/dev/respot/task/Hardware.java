package dev.respot.task;

import dev.respot.cloud.Capacity;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One Compute Engine machine, whether respot or Batch creates it. A null part takes its default.
 *
 * @param accelerator a GPU type to attach, for a machine type that has none of its own
 * @param reservation null to take only reservations that are open to any machine
 */
@RecordBuilder
public record Hardware(
    String machineType,
    List<String> largerMachineTypes,
    @Nullable String bootImage,
    @Nullable Integer diskGb,
    @Nullable String diskType,
    @Nullable String accelerator,
    int acceleratorCount,
    @Nullable Reservation reservation)
    implements HardwareBuilder.With {

  public Hardware(
      String machineType,
      List<String> largerMachineTypes,
      @Nullable String bootImage,
      @Nullable Integer diskGb,
      @Nullable String diskType,
      @Nullable String accelerator,
      int acceleratorCount) {
    this(
        machineType,
        largerMachineTypes,
        bootImage,
        diskGb,
        diskType,
        accelerator,
        acceleratorCount,
        null);
  }

  public static Hardware of(String machineType) {
    return new Hardware(machineType, List.of(), null, null, null, null, 0);
  }

  public boolean hasGpus() {
    return accelerator != null || series().has(MachineSeries.Trait.GPUS);
  }

  public MachineSeries series() {
    return MachineSeries.of(machineType);
  }

  /** The first type, and then the larger ones. */
  public List<String> allMachineTypes() {
    return Stream.concat(Stream.of(machineType), largerMachineTypes.stream()).toList();
  }

  /** A type that is not sold on demand has only this kind of reservation. */
  public boolean isReservationBound() {
    return reservation != null
        && (reservation.bound() || !series().sold().contains(Capacity.ON_DEMAND));
  }

  boolean offers(Capacity capacity) {
    if (capacity == Capacity.ON_DEMAND && reservation != null) {
      return true;
    }
    return (capacity != Capacity.FLEX_START || hasGpus())
        && allMachineTypes().stream()
            .allMatch(type -> MachineSeries.of(type).sold().contains(capacity));
  }

  MachineSpec.Devices devices() {
    return hasGpus() ? MachineSpec.Devices.GPU : MachineSpec.Devices.NONE;
  }

  Optional<Hardware> larger() {
    return largerMachineTypes.stream()
        .findFirst()
        .map(
            type ->
                withMachineType(type)
                    .withLargerMachineTypes(largerMachineTypes.stream().skip(1).toList()));
  }
}
