package dev.respot.placement;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import dev.respot.base.BadInput;
import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.catalog.MachineType;
import dev.respot.machine.Gpu;
import dev.respot.machine.Gpus;
import dev.respot.machine.Requirements;
import dev.respot.machine.Zone;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Why a task has no offer, and what would mend that.
 *
 * @param key the task's key that is at fault; null if it is the catalog, which may yet be read
 */
public record NoOffer(@Nullable String key, String why) {
  /** Throws if the catalog shows that the task cannot be placed, or its maxCost cannot hold. */
  public static void refuse(
      BiFunction<String, String, BadInput> complaint, TaskSpec spec, Catalog catalog) {
    Offer unpriced =
        AcceptedPrices.firstUnknown(spec, catalog).filter(any -> !spec.isOpen()).orElse(null);
    if (unpriced != null) {
      throw complaint.apply(
          "maxCost",
          "%s, so it could not hold; add prices, or use policy.maxRunTime"
              .formatted(
                  catalog
                      .lack(Catalog.PRICES)
                      .orElse(
                          "the catalog has no %s price for %s in %s"
                              .formatted(
                                  unpriced.capacity().words(),
                                  spec.machine().describe(),
                                  unpriced.zone()))));
    }
    Offers offers = Offers.of(spec, catalog);
    NoOffer none = offers.usable().isEmpty() ? of(spec, catalog, offers) : null;
    if (none != null && none.key != null) {
      throw complaint.apply(none.key, none.why);
    }
  }

  /** Takes a task for which {@code offers} has nothing usable. */
  public static NoOffer of(TaskSpec spec, Catalog catalog, Offers offers) {
    Optional<String> unread =
        catalog
            .lack(Catalog.sectionOf(spec.machine()))
            .or(
                () ->
                    catalog
                        .lack(Catalog.PRICES)
                        .filter(any -> spec.costSpec().maxCostUsd() != null));
    String wanted = spec.machine().describe();
    String place = spec.regions() == null ? "zones" : "regions";
    if (unread.isPresent()) {
      return new NoOffer(null, unread.get());
    } else if (!offers.leftOut().isEmpty()) {
      return new NoOffer(
          place,
          "every offer of %s is left out: %s. Mend that and run respot offers --refresh, or name other %s"
              .formatted(wanted, String.join("; ", offers.leftOutInWords()), place));
    }
    List<MachineOption> products = MachineOption.meeting(spec.machine(), catalog);
    List<Zone> sold =
        products.stream()
            .filter(
                product -> spec.policy().capacities().stream().anyMatch(product.machine()::offers))
            .flatMap(product -> product.zones().stream())
            .toList();
    if (!sold.isEmpty()) {
      String where = spec.regions() == null ? "those zones" : spec.regions().words();
      return new NoOffer(
          place,
          "%s is not sold in %s; it is sold in %s"
              .formatted(wanted, where, Offers.regionsOf(sold)));
    } else if (products.stream().anyMatch(product -> !product.zones().isEmpty())) {
      return new NoOffer(
          "policy", wanted + " is not sold on that capacity; use Spot or flex-start");
    }
    return new NoOffer(
        spec.machine().backend(),
        "the catalog has no machine type for " + wanted + sizes(spec, catalog));
  }

  private static String sizes(TaskSpec spec, Catalog catalog) {
    Requirements wanted = spec.machine().requirements().orElse(null);
    if (wanted == null) {
      return "; check the name, or list zones";
    }
    Map<Integer, MachineType> largest = new TreeMap<>();
    Optional<Gpu> model = wanted.gpus().stream().map(Gpus::model).findFirst();
    catalog.machines().types().values().stream()
        .filter(
            type -> model.isPresent() && model.equals(Gpu.ofAcceleratorType(type.accelerator())))
        .forEach(
            type ->
                largest.merge(
                    type.accelerators(),
                    type,
                    BinaryOperator.maxBy(comparingInt(MachineType::cpus))));
    return largest.isEmpty()
        ? "; ask for less, or for another GPU"
        : largest.values().stream()
            .map(
                type ->
                    "%s:%d (up to %d vCPUs and %d GB)"
                        .formatted(
                            model.orElseThrow().words(),
                            type.accelerators(),
                            type.cpus(),
                            Math.round(type.memoryGb())))
            .collect(joining(", ", "; it has ", ""));
  }
}
