package dev.respot.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.respot.machine.BatchSpec;
import dev.respot.machine.GkeSpec;
import dev.respot.machine.Gpu;
import dev.respot.machine.Gpus;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries.Trait;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Network;
import dev.respot.machine.Requirements;
import dev.respot.machine.TpuSpec;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Machines that meet a task's needs, as the catalog sees them.
 *
 * @param machine with its type named
 * @param hardware null unless they are Compute Engine machines
 * @param gpus of each machine
 * @param isTemplated a template may give it more than respot can see
 * @param zones that list it; empty if the catalog does not have it
 */
public record MachineOption(
    MachineSpec machine,
    @Nullable Hardware hardware,
    @Nullable Gpus gpus,
    Network network,
    boolean isTemplated,
    List<Zone> zones) {

  /** Less than this would starve an attached GPU, so it is the least unless the task says. */
  private static final int CPUS_PER_ATTACHED_GPU = 4;

  private static final double GB_PER_ATTACHED_GPU = 15;

  /** Every machine type that meets the spec's requirements, or else the one that it names. */
  public static List<MachineOption> meeting(MachineSpec spec, Catalog catalog) {
    if (spec instanceof VmSpec vm && vm.hardware().requirements() != null) {
      Requirements wanted = vm.hardware().requirements();
      List<MachineOption> products = new ArrayList<>();
      for (Map.Entry<String, MachineType> type : catalog.machines().smallestFirst()) {
        Hardware named = vm.hardware().withRequirements(null).withMachineType(type.getKey());
        if (wanted.gpus().isEmpty()
            && isPlain(named, type.getValue())
            && isLarge(type.getValue(), wanted, 0)) {
          products.add(named(vm.withHardware(named), catalog));
        }
        for (Gpus gpus : wanted.gpus()) {
          holding(gpus, named, type.getValue(), wanted)
              .map(hardware -> named(vm.withHardware(hardware), catalog).with(gpus))
              .ifPresent(products::add);
        }
      }
      return products;
    }
    return List.of(named(spec, catalog));
  }

  private static Optional<Hardware> holding(
      Gpus gpus, Hardware named, MachineType type, Requirements wanted) {
    if (gpus.model().acceleratorType().equals(type.accelerator())) {
      return Optional.of(named)
          .filter(any -> type.accelerators() == gpus.count() && isLarge(type, wanted, 0))
          .filter(any -> !named.series().has(Trait.OWN_IMAGE));
    }
    return named.machineType().matches("n1-(standard|highmem|highcpu)-.*")
            && type.cpus() <= gpus.model().mostN1Cpus(gpus.count())
            && isLarge(type, wanted, gpus.count())
        ? Optional.of(
            named
                .withAccelerator(gpus.model().acceleratorType())
                .withAcceleratorCount(gpus.count()))
        : Optional.empty();
  }

  /** Arm needs other binaries, and a shared core is only part of the vCPUs that it reports. */
  private static boolean isPlain(Hardware named, MachineType type) {
    return type.accelerator() == null
        && !named.machineType().matches(".*-(micro|small|medium)")
        && !named.series().has(Trait.ARM)
        && !named.series().has(Trait.IMMOVABLE);
  }

  private static boolean isLarge(MachineType type, Requirements wanted, int attachedGpus) {
    return type.cpus() >= requireNonNullElse(wanted.cpus(), attachedGpus * CPUS_PER_ATTACHED_GPU)
        && type.memoryGb()
            >= requireNonNullElse(wanted.memoryGb(), attachedGpus * GB_PER_ATTACHED_GPU);
  }

  private static MachineOption named(MachineSpec spec, Catalog catalog) {
    if (spec instanceof VmSpec vm) {
      return computer(spec, vm.hardware(), vm.network(), vm.template() != null, catalog);
    } else if (spec instanceof BatchSpec batch) {
      return computer(spec, batch.hardware(), batch.network(), batch.job() != null, catalog);
    } else if (spec instanceof GkeSpec gke && gke.topology() == null) {
      return computer(spec, gke.hardware(), Network.DEFAULT, true, catalog);
    } else if (spec instanceof TpuSpec tpu) {
      List<Zone> zones = catalog.tpus().getOrDefault(tpu.acceleratorType(), List.of());
      return new MachineOption(spec, null, null, tpu.network(), false, zones);
    }
    return new MachineOption(spec, null, null, Network.DEFAULT, true, List.of());
  }

  private static MachineOption computer(
      MachineSpec spec, Hardware hardware, Network network, boolean isTemplated, Catalog catalog) {
    MachineType type = catalog.machines().types().get(hardware.machineType());
    List<Zone> zones =
        type == null ? catalog.machines().zonesOfCustom(hardware.machineType()) : type.zones();
    Optional<Gpus> gpus = Optional.empty();
    if (hardware.accelerator() != null) {
      Set<Zone> attachable =
          Set.copyOf(
              catalog.machines().accelerators().getOrDefault(hardware.accelerator(), List.of()));
      zones = zones.stream().filter(attachable::contains).toList();
      gpus =
          Gpu.ofAcceleratorType(hardware.accelerator())
              .map(model -> new Gpus(model, hardware.acceleratorCount(), 1));
    } else if (type != null) {
      gpus =
          Gpu.ofAcceleratorType(type.accelerator())
              .map(model -> new Gpus(model, type.accelerators(), 1));
    }
    return new MachineOption(spec, hardware, gpus.orElse(null), network, isTemplated, zones);
  }

  private MachineOption with(Gpus timed) {
    return new MachineOption(machine, hardware, timed, network, isTemplated, zones);
  }

  /** Machines with the same GPUs run out together, whatever their type. */
  public @Nullable String pool() {
    return gpus == null ? null : pool(gpus, machine.machines());
  }

  /** The pools of all that meet the spec, found without going through every type. */
  public static List<String> pools(MachineSpec spec, Catalog catalog) {
    return spec instanceof VmSpec vm && vm.hardware().requirements() != null
        ? vm.hardware().requirements().gpus().stream().map(gpus -> pool(gpus, vm.count())).toList()
        : Stream.ofNullable(named(spec, catalog).pool()).toList();
  }

  private static String pool(Gpus gpus, int machines) {
    return (machines == 1 ? "" : machines + " x ") + gpus.words();
  }
}
