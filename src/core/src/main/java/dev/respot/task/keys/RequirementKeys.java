package dev.respot.task.keys;

import dev.respot.task.Gpus;
import dev.respot.task.Requirements;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Reads what a task asks for in place of a machine type. Each key may be under vm, or beside it.
 */
public record RequirementKeys(Section task, Section vm) {
  public static final List<String> KEYS = List.of("gpus", "cpus", "memoryGb", "speeds");
  private static final int MAX_CHOICES = 12;

  static Optional<Field> firstIn(Section keys) {
    return KEYS.stream().flatMap(key -> keys.get(key).stream()).findFirst();
  }

  /** Empty for a task that gives none of the keys. */
  Optional<Requirements> read() {
    Field first = firstIn(vm).or(() -> firstIn(task)).orElse(null);
    if (first == null) {
      return Optional.empty();
    }
    for (String key : List.of("machineType", "largerMachineTypes", "accelerators", "reservation")) {
      if (vm.get(key).isPresent()) {
        throw first.error(
            "has respot choose the machine type, but vm.%s is given; remove one of them", key);
      }
    }
    List<Gpus> gpus = get("gpus").map(RequirementKeys::gpus).orElse(List.of());
    return Optional.of(
        new Requirements(
            get("speeds").map(speeds -> withSpeeds(gpus, speeds)).orElse(gpus),
            get("cpus").map(cpus -> cpus.number(1, 10_000)).orElse(null),
            get("memoryGb").map(Field::decimal).orElse(null)));
  }

  private Optional<Field> get(String key) {
    if (vm.get(key).isPresent() && task.get(key).isPresent()) {
      throw task.require(key, "").error("vm.%s is given too; keep one of them", key);
    }
    return vm.get(key).or(() -> task.get(key));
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
