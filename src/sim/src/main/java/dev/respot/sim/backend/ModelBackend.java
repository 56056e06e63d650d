package dev.respot.sim.backend;

import dev.respot.backend.Backend;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.cloud.Json;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.VmName;
import dev.respot.deployment.Deployment;
import dev.respot.machine.MachineSpec;
import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What the simulated backends share. Each is the port straight on the model, and passes the same
 * contract suite as its real adapter.
 */
public abstract class ModelBackend<S extends MachineSpec> implements Backend<S> {
  static final String OWNER_LABEL = "respot-deployment";

  /** What a simulated machine gets in place of a startup script. */
  public record BootData(String unit, Boot boot) {}

  final Deployment deployment;
  private final String name;
  private final Class<S> specType;

  ModelBackend(Deployment deployment, String name, Class<S> specType) {
    this.deployment = deployment;
    this.name = name;
    this.specType = specType;
  }

  abstract UnitStatus observe(Unit unit);

  abstract List<Unit> owned();

  @Override
  public final void listOwned(String project, Consumer<Unit> found) {
    owned().forEach(found);
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final Class<S> specType() {
    return specType;
  }

  @Override
  public final Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, units.stream().map(this::observe).toList());
  }

  final Map<String, String> labels() {
    return Map.of(OWNER_LABEL, deployment.id());
  }

  final boolean owns(Map<String, String> labels) {
    return deployment.id().equals(labels.get(OWNER_LABEL));
  }

  final Unit listed(VmName unit) {
    return Unit.listed(name, unit.project(), unit.zone(), unit.name());
  }

  static String script(Unit unit, Boot boot) {
    return Json.write(new BootData(unit.name(), boot));
  }

  /** What is already done is done; what cannot be done yet is to be repeated. */
  static Outcome answer(Runnable call) {
    try {
      call.run();
      return Outcome.ACCEPTED;
    } catch (Denial denial) {
      return switch (denial.status()) {
        case 404, 409 -> Outcome.ACCEPTED;
        case 429 -> new Outcome.Refused(refusal(Stock.Shortage.QUOTA));
        default -> new Outcome.Unknown(denial.getMessage());
      };
    }
  }

  static Refusal refusal(Stock.Shortage shortage) {
    return shortage == Stock.Shortage.QUOTA
        ? new Refusal(Reason.QUOTA, Refusal.Scope.REGION, "no quota", List.of(), null)
        : Refusal.inZone(Reason.NO_CAPACITY, "a stockout");
  }
}
