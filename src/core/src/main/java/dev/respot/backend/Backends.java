package dev.respot.backend;

import dev.respot.cloud.CloudFault;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Zone;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Routes each spec and unit to its backend. */
public final class Backends {
  private final Map<String, Backend<?>> byName = new LinkedHashMap<>();

  /** A backend with a spec of its own type. */
  public record Bound<S extends MachineSpec>(Backend<S> backend, S spec) {
    public Shape shape() {
      return backend.shape(spec);
    }

    public List<Map<String, String>> variables(List<Unit> all, Unit unit) {
      return backend.variables(spec, all, unit);
    }

    public void vet(String project, List<Zone> zones) {
      backend.vet(spec, project, zones);
    }

    public Outcome ensure(Unit unit, Boot boot) {
      return backend.ensure(spec, unit, boot);
    }
  }

  public Backends(List<? extends Backend<?>> backends) {
    backends.forEach(backend -> byName.put(backend.name(), backend));
  }

  public List<Backend<?>> all() {
    return List.copyOf(byName.values());
  }

  public Backend<?> named(String name) {
    Backend<?> backend = byName.get(name);
    if (backend == null) {
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT,
          "this release has no backend called '" + name + "'; upgrade respot");
    }
    return backend;
  }

  public Bound<?> of(MachineSpec spec) {
    return bind(named(spec.backend()), spec);
  }

  private static <S extends MachineSpec> Bound<S> bind(Backend<S> backend, MachineSpec spec) {
    return new Bound<>(backend, backend.specType().cast(spec));
  }

  public Map<String, UnitStatus> observe(List<Unit> units) {
    Map<String, UnitStatus> unitStatuses = new HashMap<>();
    units.stream()
        .collect(Collectors.groupingBy(Unit::backend, TreeMap::new, Collectors.toList()))
        .forEach((name, some) -> unitStatuses.putAll(named(name).observe(some)));
    return unitStatuses;
  }
}
