package dev.respot.task.file;

import static dev.respot.task.file.ValueType.DECIMAL;
import static dev.respot.task.file.ValueType.DURATION;
import static dev.respot.task.file.ValueType.POSITIVE_DURATION;
import static dev.respot.task.file.ValueType.STRING;
import static dev.respot.task.file.ValueType.entriesOf;
import static dev.respot.task.file.ValueType.number;
import static dev.respot.task.file.ValueType.section;
import static dev.respot.task.file.ValueType.sectionOr;

import dev.respot.deployment.Timings;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import dev.respot.task.CostSpec;
import dev.respot.task.CostSpecBuilder;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Declares and reads the deadline, the expected work and the prices. */
public final class CostKeys {

  private static final KeyGroup WORK_KEYS = new KeyGroup();
  private static final Key<Integer> STEPS =
      WORK_KEYS.add(
          Key.of(
                  "steps",
                  number(1, 999_999_999),
                  "The last step. The rate is learned from checkpoints.")
              .required("50000"));
  private static final Key<Duration> ESTIMATE =
      WORK_KEYS.add(
          Key.of("duration", POSITIVE_DURATION, "An estimate, until the rate is learned."));

  private static final KeyGroup PRICE_KEYS = new KeyGroup();
  private static final Key<Double> SPOT =
      PRICE_KEYS.add(
          Key.of("spot", DECIMAL.with("exclusiveMinimum", 0), "On Spot.").required("1.10"));
  private static final Key<Double> ON_DEMAND =
      PRICE_KEYS.add(
          Key.of("onDemand", DECIMAL.with("exclusiveMinimum", 0), "On demand.").required("3.67"));
  private static final ValueType<Section> PRICE = section(PRICE_KEYS);

  public static final KeyGroup KEYS = new KeyGroup();
  private static final Key<String> DEADLINE =
      KEYS.add(
          Key.of(
                  "deadline",
                  STRING,
                  "A time with its offset, like `2027-03-01T18:00Z`, or a duration from the submit. It needs `work`.")
              .shownAs(spec -> spec.costSpec().deadline()));
  private static final Key<Section> WORK =
      KEYS.add(
          Key.of(
              "work",
              sectionOr(ESTIMATE, WORK_KEYS),
              "How long the whole takes on healthy machines of speed 1, or the keys below."));
  private static final Key<Map<String, Field>> PRICES =
      KEYS.add(
          Key.of(
                  "prices",
                  entriesOf(PRICE),
                  "For each zone or its region, `spot` and `onDemand`: USD an hour for all of the task's machines. With `regions`, name only those that you want to replace. It cannot go with several kinds of GPU.")
              .defaultsTo("[the catalog's](offers.md#the-catalog)"));
  private static final Key<Double> EGRESS_USD =
      KEYS.add(
          Key.of(
                  "egressUsd",
                  DECIMAL,
                  "A cost for each launch in another region than the last, besides [the data that respot counts](offers.md#moving-data).")
              .orElse(CostSpec.NONE.egressUsd()));
  private static final Key<Double> MAX_COST =
      KEYS.add(
          Key.of(
                  "maxCost",
                  DECIMAL,
                  "USD after which the task fails. It needs [a price](cost.md#see-what-a-task-has-cost), from the catalog or from `prices`.")
              .shownAs(spec -> spec.costSpec().maxCostUsd()));
  private static final Key<Duration> CHANGEOVER =
      KEYS.add(
          Key.of("changeover", DURATION, "From a request for machines to the first useful work.")
              .orElse(Timings.GOOGLE_CLOUD.changeover()));

  private CostKeys() {}

  static CostSpec read(
      Section task, MachineSpec machine, List<Zone> zones, boolean hasCheckpoints) {
    CostSpecBuilder costSpec = CostSpecBuilder.builder(CostSpec.NONE);
    DEADLINE.field(task).ifPresent(field -> readDeadline(field, costSpec));
    WORK.given(task).ifPresent(keys -> readWork(keys, costSpec, hasCheckpoints));
    PRICES.field(task).ifPresent(field -> costSpec.prices(prices(field, zones)));
    costSpec.egressUsd(EGRESS_USD.get(task)).maxCostUsd(MAX_COST.orNull(task));
    // The default is the deployment's, which is shorter on a local cloud.
    CHANGEOVER.given(task).ifPresent(costSpec::changeover);
    if (DEADLINE.isIn(task) && !WORK.isIn(task)) {
      throw DEADLINE.error(
          task, "respot must know how much work there is; add work: 20h, or work: {steps: 50000}");
    } else if (machine.requirements().filter(wanted -> wanted.gpus().size() > 1).isPresent()) {
      PRICES.refuse(
          task, "one price cannot hold for several kinds of GPU; name one kind, or remove this");
    }
    return costSpec.build();
  }

  private static void readDeadline(Field field, CostSpecBuilder costSpec) {
    String text = field.text().strip().toUpperCase(Locale.ROOT);
    if (!text.matches("\\d{4}-.*")) {
      costSpec.deadlineIn(field.positiveDuration());
      return;
    }
    try {
      costSpec.deadline(OffsetDateTime.parse(text.replaceFirst(" ", "T")).toInstant());
    } catch (DateTimeParseException e) {
      throw field.error(
          "'%s' is not a time with its offset; write it like 2027-03-01T18:00Z, or as 36h from now",
          field.text());
    }
  }

  private static void readWork(Section keys, CostSpecBuilder costSpec, boolean hasCheckpoints) {
    costSpec.work(ESTIMATE.orNull(keys));
    if (keys.owner().isScalar()) {
      return;
    } else if (!hasCheckpoints) {
      throw keys.owner()
          .error(
              "the rate of steps is learned from checkpoints; remove checkpoints: false, or write work: 20h");
    }
    costSpec.steps((long) STEPS.get(keys));
  }

  /** A zone's own price comes before its region's. Without zones, the catalog has the rest. */
  private static Map<String, Price> prices(Field field, List<Zone> zones) {
    Map<String, Price> given = new HashMap<>();
    field
        .entries()
        .forEach(
            (place, entry) -> {
              Section keys = PRICE.read(entry);
              Price price = new Price(SPOT.get(keys), ON_DEMAND.get(keys));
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
