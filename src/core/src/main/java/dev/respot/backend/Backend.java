package dev.respot.backend;

import dev.respot.machine.MachineSpec;
import dev.respot.machine.Zone;
import dev.respot.termination.MachineEvent;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One way to have units. A failed call is an outcome or a status, not an exception. */
public interface Backend<S extends MachineSpec> {
  /** As in {@link MachineSpec#backend}. */
  String name();

  Class<S> specType();

  /** Pure. */
  Shape shape(S spec);

  /** Pure: the variables by which the hosts of each of the unit's nodes find their peers. */
  default List<Map<String, String>> variables(S spec, List<Unit> all, Unit unit) {
    return List.of(Map.of());
  }

  /** Throws {@link BadInput} if the cloud shows that the spec cannot work. */
  default void vet(S spec, String project, List<Zone> zones) {}

  /** A status for every unit, by its name. */
  Map<String, UnitStatus> observe(List<Unit> units);

  /** Asks for the unit. A repeat asks for nothing more. */
  Outcome ensure(S spec, Unit unit, Boot boot);

  /** Begins to remove the unit. Only a later status confirms that it is gone. */
  Outcome release(Unit unit);

  /**
   * Finds the units that this deployment created in the project. If it cannot look everywhere, it
   * gives those that it can find, and then throws.
   */
  void listOwned(String project, Consumer<Unit> found);

  /** The project's machines that ask to be kept alive and need it now; only the named, if any. */
  default List<AdoptionRequest> claims(String project, @Nullable MachineEvent about) {
    return List.of();
  }
}
