package dev.respot.task.file;

import static dev.respot.task.file.ValueType.DECIMAL;
import static dev.respot.task.file.ValueType.STRING;
import static dev.respot.task.file.ValueType.entriesOf;
import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.number;

import dev.respot.machine.Gpus;
import dev.respot.machine.Requirements;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Declares and reads what a task asks for in place of a machine type. Each key may be under vm, or
 * beside it.
 */
public record RequirementKeys(Section task, Section vm) {

  private static final int MAX_CHOICES = 12;

  public static final KeyGroup KEYS = new KeyGroup();
  private static final Key<List<Gpus>> GPUS =
      KEYS.add(
          Key.of(
              "gpus",
              listOf(STRING.orAlso("object"), MAX_CHOICES)
                  .with("minItems", 1)
                  .readBy(RequirementKeys::gpus),
              "In place of `machineType`: [kinds of GPU](offers.md#saying-what-a-task-needs), any of which will do, like `[A100, L4]` or `\"A100:8\"`."));
  private static final Key<Integer> CPUS =
      KEYS.add(
          Key.of(
              "cpus",
              number(1, 10_000),
              "In place of `machineType`: the least vCPUs that each machine must have."));
  private static final Key<Double> MEMORY_GB =
      KEYS.add(Key.of("memoryGb", DECIMAL, "Likewise, the least memory."));
  private static final Key<Map<String, Field>> SPEEDS =
      KEYS.add(
          Key.of(
                  "speeds",
                  entriesOf(DECIMAL),
                  "How fast each of the `gpus` is, from 0.001 to 1,000, like `{A100: 3}`.")
              .defaultsTo("1 for each"));

  /** Empty for a task that gives none of the keys. */
  Optional<Requirements> read() {
    Field first = KEYS.firstIn(vm).or(() -> KEYS.firstIn(task)).orElse(null);
    if (first == null) {
      return Optional.empty();
    }
    for (String key : HardwareKeys.TYPE_KEYS.names()) {
      if (vm.get(key).isPresent()) {
        throw first.error(
            "has respot choose the machine type, but vm.%s is given; remove one of them", key);
      }
    }
    List<Gpus> gpus = GPUS.given(holding(GPUS)).orElse(List.of());
    return Optional.of(
        new Requirements(
            SPEEDS.field(holding(SPEEDS)).map(speeds -> withSpeeds(gpus, speeds)).orElse(gpus),
            CPUS.orNull(holding(CPUS)),
            MEMORY_GB.orNull(holding(MEMORY_GB))));
  }

  private Section holding(Key<?> key) {
    if (key.isIn(vm)) {
      key.refuse(task, "vm." + key.name() + " is given too; keep one of them");
    }
    return key.isIn(vm) ? vm : task;
  }

  private static List<Gpus> gpus(Field field) {
    List<Gpus> gpus =
        (field.isScalar() || field.isList() ? field.items(MAX_CHOICES) : List.of(field))
            .stream().flatMap(RequirementKeys::choices).distinct().toList();
    if (gpus.isEmpty() || gpus.size() > MAX_CHOICES) {
      throw field.error("name from 1 to %d kinds of GPU, like [A100, L4]", MAX_CHOICES);
    }
    return gpus;
  }

  /** With a space after its colon, YAML reads {@code A100: 8} as a key and a value. */
  private static Stream<Gpus> choices(Field item) {
    return item.isScalar()
        ? Stream.of(item.as(Gpus::parse))
        : item.entries().entrySet().stream()
            .map(each -> each.getValue().as(count -> Gpus.parse(each.getKey() + ":" + count)));
  }

  /** A speed is for a model in any count, or for one choice as it is listed. */
  private static List<Gpus> withSpeeds(List<Gpus> gpus, Field field) {
    if (gpus.isEmpty()) {
      throw field.error(
          "says how fast each GPU is, but the task has none; add gpus, or remove this");
    }
    List<Gpus> timed = new ArrayList<>(gpus);
    field
        .entries()
        .forEach(
            (name, value) -> {
              Gpus named = value.as(any -> Gpus.parse(name));
              Predicate<Gpus> isNamed =
                  each ->
                      each.model() == named.model()
                          && (!name.contains(":") || each.count() == named.count());
              double speed = value.decimal();
              if (gpus.stream().noneMatch(isNamed)) {
                throw value.error("is not among the task's gpus; add it there, or remove this");
              } else if (speed < 0.001 || speed > 1000) {
                throw value.error(
                    "found '%s'; write a number from 0.001 to 1000, like 2.5", value.text());
              }
              timed.replaceAll(
                  each -> isNamed.test(each) ? new Gpus(each.model(), each.count(), speed) : each);
            });
    return List.copyOf(timed);
  }
}
