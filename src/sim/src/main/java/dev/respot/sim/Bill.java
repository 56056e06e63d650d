package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.deployment.Deployment;
import dev.respot.machine.MachineSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** What the model's cloud charges: each machine of its catalog, for as long as it has power. */
final class Bill {
  private record Boot(Instant on, double usdPerHour) {}

  private final Map<String, Unit> units = new HashMap<>();
  private final Map<String, MachineSpec> machines = new HashMap<>();
  private final Map<String, Boot> running = new HashMap<>();
  private final Map<String, Double> usdByUnit = new TreeMap<>();

  void requested(Unit unit, MachineSpec machine) {
    units.put(unit.name(), unit);
    machines.put(unit.name(), machine);
  }

  void poweredOn(String name, Instant now) {
    Unit unit = units.get(name);
    if (unit != null) {
      running.putIfAbsent(
          name, new Boot(now, ModelCatalog.usdPerHour(requireNonNull(machines.get(name)), unit)));
    }
  }

  void poweredOff(String name, Instant now) {
    Boot boot = running.remove(name);
    if (boot != null) {
      usdByUnit.merge(
          name,
          boot.usdPerHour() * Duration.between(boot.on(), now).toMillis() / 3_600_000,
          Double::sum);
    }
  }

  /** Of the machines that had power for that task, under any of its uids. */
  Map<String, Double> of(Deployment deployment, String task) {
    Map<String, Double> own = new TreeMap<>(usdByUnit);
    own.keySet()
        .removeIf(
            unit ->
                UnitName.parse(unit, deployment)
                    .filter(name -> name.task().name().equals(task))
                    .isEmpty());
    return own;
  }

  double usdPerHour(String unit) {
    return ModelCatalog.usdPerHour(
        requireNonNull(machines.get(unit)), requireNonNull(units.get(unit)));
  }
}
