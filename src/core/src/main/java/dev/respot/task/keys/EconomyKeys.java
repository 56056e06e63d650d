package dev.respot.task.keys;

import dev.respot.cloud.Price;
import dev.respot.cloud.Zone;
import dev.respot.task.Economy;
import dev.respot.task.EconomyBuilder;
import dev.respot.task.MachineSpec;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads the deadline, the expected work and the prices. */
public final class EconomyKeys {
  public static final List<String> KEYS =
      List.of("deadline", "work", "prices", "egressUsd", "maxCost", "changeover");

  private EconomyKeys() {}

  public static Economy read(
      Section task, MachineSpec machine, List<Zone> zones, boolean hasCheckpoints) {
    EconomyBuilder economy = EconomyBuilder.builder(Economy.NONE);
    task.get("deadline").ifPresent(field -> readDeadline(field, economy));
    task.get("work").ifPresent(field -> readWork(field, economy, hasCheckpoints));
    task.get("prices").ifPresent(field -> economy.prices(prices(field, zones)));
    task.get("egressUsd").ifPresent(field -> economy.egressUsd(field.decimal()));
    task.get("maxCost").ifPresent(field -> economy.maxCostUsd(field.decimal()));
    task.get("changeover").ifPresent(field -> economy.changeover(field.duration()));
    if (task.get("deadline").isPresent() && task.get("work").isEmpty()) {
      throw task.require("deadline", "")
          .error("respot must know how much work there is; add work: 20h, or work: {steps: 50000}");
    } else if (task.get("prices").isPresent()
        && machine.requirements().filter(wanted -> wanted.gpus().size() > 1).isPresent()) {
      throw task.require("prices", "")
          .error("one price cannot hold for several kinds of GPU; name one kind, or remove this");
    }
    return economy.build();
  }

  private static void readDeadline(Field field, EconomyBuilder economy) {
    String text = field.text().strip().toUpperCase(Locale.ROOT);
    if (!text.matches("\\d{4}-.*")) {
      economy.deadlineIn(field.positiveDuration());
      return;
    }
    try {
      economy.deadline(OffsetDateTime.parse(text.replaceFirst(" ", "T")).toInstant());
    } catch (DateTimeParseException e) {
      throw field.error(
          "'%s' is not a time with its offset; write it like 2027-03-01T18:00Z, or as 36h from now",
          field.text());
    }
  }

  private static void readWork(Field field, EconomyBuilder economy, boolean hasCheckpoints) {
    if (field.isScalar()) {
      economy.work(field.positiveDuration());
      return;
    }
    Section keys = field.section("steps", "duration");
    if (!hasCheckpoints) {
      throw field.error(
          "the rate of steps is learned from checkpoints; remove checkpoints: false, or write work: 20h");
    }
    economy.steps((long) keys.require("steps", "50000").number(1, 999_999_999));
    keys.get("duration").ifPresent(duration -> economy.work(duration.positiveDuration()));
  }

  /** A zone's own price comes before its region's. Without zones, the catalog has the rest. */
  private static Map<String, Price> prices(Field field, List<Zone> zones) {
    Map<String, Price> given = new HashMap<>();
    field
        .entries()
        .forEach(
            (place, entry) -> {
              Section keys = entry.section("spot", "onDemand");
              Price price =
                  new Price(
                      keys.require("spot", "1.10").decimal(),
                      keys.require("onDemand", "3.67").decimal());
              if (price.spotUsdPerHour() == 0 || price.onDemandUsdPerHour() == 0) {
                throw entry.error(
                    "no machine is free; write what all of the task's machines cost in USD an hour");
              }
              given.put(place.toLowerCase(Locale.ROOT), price);
            });
    Map<String, Price> prices = new TreeMap<>(zones.isEmpty() ? given : Map.of());
    for (Zone zone : zones) {
      Price price = given.getOrDefault(zone.name(), given.get(zone.region()));
      if (price == null) {
        throw field.error(
            "has none for %s; add %s: {spot: USD, onDemand: USD}", zone, zone.region());
      }
      prices.put(zone.name(), price);
    }
    return prices;
  }
}
