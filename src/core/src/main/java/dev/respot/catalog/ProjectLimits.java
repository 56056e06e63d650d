package dev.respot.catalog;

import dev.respot.machine.Capacity;
import dev.respot.machine.Gpu;
import dev.respot.machine.Gpus;
import dev.respot.machine.Network;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where one project could have machines at all. It holds limits and not usage: a quota that is in
 * use comes free again, and Google's refusal tells of that.
 *
 * @param limits by region or {@link #ALL_REGIONS}, and then by metric; an absent one is unknown
 * @param subnets the regions in which each of the project's networks has one
 */
public record ProjectLimits(
    Map<String, Map<String, Long>> limits, Map<String, List<String>> subnets) {
  public static final String ALL_REGIONS = "global";
  public static final ProjectLimits UNKNOWN = new ProjectLimits(Map.of(), Map.of());

  /** The quota that is known to be too small for those machines, if any. */
  Optional<String> lackingQuota(MachineOption product, String region, Capacity capacity) {
    if (product.hardware() == null) {
      return Optional.empty();
    }
    Gpus gpus = product.gpus();
    Optional<String> instances = lacking(region, "INSTANCES", product.machine().machines());
    if (gpus == null) {
      return instances;
    }
    int needed = gpus.count() * product.machine().machines();
    return instances
        .or(() -> lacking(ALL_REGIONS, "GPUS_ALL_REGIONS", needed))
        .or(() -> lacking(region, metric(gpus.model(), region, capacity), needed));
  }

  /** Spot uses the standard quota until the region has been granted a preemptible one. */
  private String metric(Gpu model, String region, Capacity capacity) {
    String standard = "NVIDIA_" + model.name() + "_GPUS";
    String preemptible = "PREEMPTIBLE_" + standard;
    return capacity == Capacity.ON_DEMAND || Objects.equals(limit(region, preemptible), 0L)
        ? standard
        : preemptible;
  }

  private Optional<String> lacking(String scope, String metric, int needed) {
    Long limit = limit(scope, metric);
    return limit != null && limit >= 0 && limit < needed ? Optional.of(metric) : Optional.empty();
  }

  private @Nullable Long limit(String scope, String metric) {
    return limits.getOrDefault(scope, Map.of()).get(metric);
  }

  /**
   * A template's network, and another project's, cannot be seen, and so are not held against it.
   */
  boolean lacksSubnet(MachineOption product, String region) {
    Network network = product.network();
    if (!network.subnets().isEmpty()) {
      return !network.subnets().containsKey(region);
    }
    String name = network.name() != null || product.isTemplated() ? network.name() : "default";
    // A network that is not listed may be newer than the list, but nobody makes a new default one.
    boolean isKnown =
        name != null && (subnets.containsKey(name) || (name.equals("default") && !equals(UNKNOWN)));
    return isKnown && !subnets.getOrDefault(name, List.of()).contains(region);
  }
}
