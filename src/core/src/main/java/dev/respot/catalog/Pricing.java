package dev.respot.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.respot.machine.Capacity;
import dev.respot.machine.GkeSpec;
import dev.respot.machine.Gpus;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Quote;
import dev.respot.machine.TpuSlice;
import dev.respot.machine.TpuSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Adds up machines' list price from their parts. A part with no rate leaves it unknown. */
public final class Pricing {
  private static final Pattern CUSTOM = Pattern.compile("(?:(\\w+)-)?custom-(\\d{1,4})-(\\d{1,8})");
  private static final Pattern TPU = Pattern.compile("(v\\d[a-z]*)-(\\d{1,6})");

  /** These report two vCPUs, and pay for less. */
  private static final Map<String, Double> SHARED_CORES =
      Map.of("e2-micro", 0.25, "e2-small", 0.5, "e2-medium", 1.0);

  /** Other series' local SSDs have SKUs of their own. */
  private static final Set<String> WITH_USUAL_SSD =
      Set.of("a2", "a3", "a3plus", "a3ultra", "c3", "c3d");

  private final Map<String, Double> parts;
  private final List<Capacity> unsold;
  private final Rates rates;

  public Pricing(MachineOption product, Catalog catalog) {
    MachineSpec machine = product.machine();
    // Some types have an on-demand SKU that cannot be bought.
    unsold =
        Stream.of(Capacity.SPOT, Capacity.ON_DEMAND)
            .filter(capacity -> !machine.offers(capacity))
            .toList();
    rates = catalog.rates();
    parts =
        new TreeMap<>(
            tpuType(machine)
                .map(Pricing::parts)
                .orElseGet(() -> parts(product, catalog.machines())));
    parts.replaceAll((part, amount) -> amount * machine.machines());
  }

  public Quote in(String region) {
    Quote sum =
        parts.entrySet().stream()
            .map(part -> rates.of(region, part.getKey()).times(part.getValue()))
            .reduce(Quote::plus)
            .orElse(Quote.UNKNOWN);
    for (Capacity capacity : unsold) {
      sum = sum.with(capacity, null);
    }
    return sum;
  }

  private static Optional<String> tpuType(MachineSpec machine) {
    if (machine instanceof GkeSpec gke) {
      return gke.slice().map(TpuSlice::acceleratorType);
    }
    return machine instanceof TpuSpec tpu ? Optional.of(tpu.acceleratorType()) : Optional.empty();
  }

  /** Of one slice. */
  private static Map<String, Double> parts(String acceleratorType) {
    Matcher type = TPU.matcher(acceleratorType);
    if (!type.matches()) {
      return Map.of();
    }
    String version = type.group(1).replace("v5litepod", "v5e");
    double size = Double.parseDouble(type.group(2));
    return switch (version) {
      case "v5e", "v6e" -> Map.of(Rates.tpu(version), size);
      case "v5p" -> Map.of(Rates.tpu(version), size / 2);
      case "v2", "v3" -> Map.of(Rates.tpu(size > 8 ? version + " pod" : version), size / 8);
      case "v4" -> Map.of(Rates.tpu("v4 pod"), size / 8);
      default -> Map.of();
    };
  }

  /** Of one machine; empty if they are not all known. */
  private static Map<String, Double> parts(MachineOption product, Machines machines) {
    Hardware hardware = product.hardware();
    if (hardware == null) {
      return Map.of();
    }
    String name = hardware.machineType();
    Matcher custom = CUSTOM.matcher(name);
    MachineType type = custom.matches() ? shape(custom) : machines.types().get(name);
    String series =
        custom.matches() ? requireNonNullElse(custom.group(1), "n1") + " custom" : series(name);
    Gpus gpus = product.gpus();
    if (type == null
        || type.cpus() == 0
        || type.memoryGb() == 0
        || (gpus == null && mayHaveGpus(product, hardware, type, series))
        // Such a type holds a fraction of the GPU that it reports.
        || hardware.series().has(MachineSeries.Trait.OWN_IMAGE)) {
      return Map.of();
    }
    Map<String, Double> parts = new HashMap<>();
    if (gpus != null) {
      parts.put(Rates.gpu(gpus.model()), (double) gpus.count());
    }
    // An A4's GPU slices are the whole machine.
    if (!series.equals("a4")) {
      parts.put(Rates.core(series), SHARED_CORES.getOrDefault(name, (double) type.cpus()));
      parts.put(Rates.ram(series), type.memoryGb());
      if (type.localSsdGb() > 0 && !WITH_USUAL_SSD.contains(series)) {
        return Map.of();
      } else if (type.localSsdGb() > 0) {
        parts.put(Rates.LOCAL_SSD, (double) type.localSsdGb());
      }
    }
    return parts;
  }

  private static boolean mayHaveGpus(
      MachineOption product, Hardware hardware, MachineType type, String series) {
    return hardware.hasGpus()
        || type.accelerator() != null
        || (product.isTemplated() && series.startsWith("n1"));
  }

  private static MachineType shape(Matcher custom) {
    return new MachineType(
        Integer.parseInt(custom.group(2)),
        Integer.parseInt(custom.group(3)) / 1024.0,
        null,
        0,
        0,
        "");
  }

  private static String series(String type) {
    if (type.startsWith("a3-megagpu-")) {
      return "a3plus";
    } else if (type.matches("n1-(mega|ultra)mem-.*")) {
      return "m1"; // Its older names.
    }
    return type.startsWith("a3-ultragpu-") ? "a3ultra" : type.replaceFirst("-.*", "");
  }
}
