package dev.respot.cli.render;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.catalog.MachineType;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cloud.Json;
import dev.respot.machine.Capacity;
import dev.respot.machine.Gpus;
import dev.respot.machine.Hardware;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferRanking.RankedOffer;
import dev.respot.task.TaskSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Offers as people and scripts read them: a row for each machine type in a zone, cheapest first.
 */
public final class OfferTable {
  /** {@code best} is on Spot if that can be had and has a price. */
  private record Row(RankedOffer best, List<Capacity> capacities) {
    Offer offer() {
      return best.offer();
    }
  }

  private static final Comparator<RankedOffer> CHEAPEST =
      Comparator.<RankedOffer, Boolean>comparing(each -> each.workUsd() == null)
          .thenComparing(each -> each.offer().capacity())
          .thenComparingDouble(each -> requireNonNullElse(each.workUsd(), 0.0));

  private final List<Row> rows;
  private final Catalog catalog;
  private final List<Capacity> wanted;

  public OfferTable(List<RankedOffer> ranking, TaskSpec spec, Catalog catalog) {
    this.catalog = catalog;
    wanted = spec.policy().capacities();
    rows =
        ranking.stream()
            .sorted(CHEAPEST)
            .collect(
                groupingBy(
                    each -> List.of(each.offer().machine(), each.offer().zone()),
                    LinkedHashMap::new,
                    toList()))
            .values()
            .stream()
            .map(
                same ->
                    new Row(
                        same.get(0),
                        same.stream().map(each -> each.offer().capacity()).sorted().toList()))
            .toList();
  }

  public void printJson(Terminal terminal) {
    for (Row row : rows) {
      Offer offer = row.offer();
      MachineOption product = product(offer);
      Hardware hardware = product.hardware();
      Optional<MachineType> type = type(product);
      Gpus gpus = product.gpus();
      ObjectNode line =
          Json.MAPPER
              .createObjectNode()
              .put(
                  "machineType",
                  hardware == null
                      ? offer.machine().describe().replaceFirst(".* ", "")
                      : hardware.machineType())
              .put("zone", offer.zone().name())
              .put("region", offer.zone().region())
              .put("spotUsd", rounded(offer.quote().spotUsdPerHour()))
              .put("onDemandUsd", rounded(offer.quote().onDemandUsdPerHour()))
              .put("machines", offer.machine().machines())
              .put("gpu", gpus == null ? null : gpus.model().words())
              .put("gpuCount", gpus == null ? 0 : gpus.count())
              .put("cpus", type.map(MachineType::cpus).orElse(null))
              .put("memoryGb", type.map(MachineType::memoryGb).orElse(null))
              .put("speed", offer.workPerHour())
              .put("egressUsd", rounded(row.best().dataUsd()))
              .put("workUsd", rounded(row.best().workUsd()))
              .put("troubled", row.best().isTroubled());
      row.capacities()
          .forEach(capacity -> line.withArrayProperty("capacities").add(capacity.name()));
      terminal.jsonLine(line);
    }
  }

  /**
   * Zones of one region share a line if they share all else. Returns how many lines did not fit.
   */
  public int print(Terminal terminal, int most) {
    boolean adjusted =
        rows.stream().anyMatch(row -> row.best().dataUsd() > 0 || row.offer().speed() != null);
    Map<List<Object>, List<Row>> lines =
        rows.stream()
            .collect(
                groupingBy(
                    row ->
                        List.of(
                            row.offer().machine(),
                            row.offer().zone().region(),
                            row.offer().quote(),
                            note(row)),
                    LinkedHashMap::new,
                    toList()));
    List<String> headings =
        new ArrayList<>(List.of("MACHINE TYPE", "GPUS", "CPUS", "GB", "SPOT", "ON DEMAND"));
    headings.addAll(adjusted ? List.of("EGRESS", "FOR THE WORK", "ZONES") : List.of("ZONES"));
    Table table = new Table(headings.toArray(String[]::new));
    lines.values().stream().limit(most).forEach(same -> table.add(cells(same, adjusted)));
    table.print(terminal);
    return Math.max(0, lines.size() - most);
  }

  private Object[] cells(List<Row> same, boolean adjusted) {
    Row row = same.get(0);
    MachineOption product = product(row.offer());
    Optional<MachineType> type = type(product);
    List<Object> cells = new ArrayList<>();
    cells.add(row.offer().machine().describe());
    cells.add(product.gpus() == null ? "-" : product.gpus().words());
    cells.add(type.map(each -> Integer.toString(each.cpus())).orElse("-"));
    cells.add(type.map(each -> Long.toString(Math.round(each.memoryGb()))).orElse("-"));
    cells.add(usd(row.offer().quote().spotUsdPerHour()));
    cells.add(usd(row.offer().quote().onDemandUsdPerHour()));
    if (adjusted) {
      cells.add(usd(row.best().dataUsd()));
      cells.add(usd(row.best().workUsd()));
    }
    cells.add(
        same.stream().map(each -> each.offer().zone().name()).collect(joining(", ")) + note(row));
    return cells.toArray();
  }

  private String note(Row row) {
    String only =
        row.capacities().equals(wanted) ? "" : " (" + row.capacities().get(0).words() + " only)";
    return only + (row.best().isTroubled() ? " (short of Spot lately)" : "");
  }

  private MachineOption product(Offer offer) {
    return MachineOption.meeting(offer.machine(), catalog).get(0);
  }

  private Optional<MachineType> type(MachineOption product) {
    return Optional.ofNullable(product.hardware())
        .map(hardware -> catalog.machines().types().get(hardware.machineType()));
  }

  private static String usd(@Nullable Double amount) {
    return amount == null ? "-" : String.format(Locale.ROOT, "$%.4f", amount);
  }

  private static @Nullable Double rounded(@Nullable Double usd) {
    return usd == null ? null : Math.round(usd * 1e9) / 1e9;
  }
}
