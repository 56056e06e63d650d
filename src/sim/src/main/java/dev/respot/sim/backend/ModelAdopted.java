package dev.respot.sim.backend;

import dev.respot.backend.AdoptionRequest;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.cloudmodel.VmOperation;
import dev.respot.deployment.Deployment;
import dev.respot.machine.AdoptedSpec;
import dev.respot.machine.Capacity;
import dev.respot.placement.Refusal;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A user's own VM. */
public final class ModelAdopted extends ModelBackend<AdoptedSpec> {
  public static final Map<String, String> KEEP_ALIVE = Map.of("respot", "keep-alive");

  private final Compute compute;

  public ModelAdopted(Compute compute, Deployment deployment) {
    super(deployment, AdoptedSpec.BACKEND, AdoptedSpec.class);
    this.compute = compute;
  }

  @Override
  public Shape shape(AdoptedSpec spec) {
    return new Shape(1, false, spec.name(), null);
  }

  @Override
  UnitStatus observe(Unit unit) {
    UnitStatus unitStatus = ModelVms.unitStatus(compute, unit);
    List<VmOperation> operations = compute.operations().on(VmName.of(unit));
    if (unitStatus.is(Presence.UP) || unitStatus.is(Presence.PENDING)) {
      return unitStatus;
    }
    VmOperation start =
        operations.stream()
            .filter(each -> each.requestId().equals(unit.requestId("start")))
            .reduce((first, later) -> later)
            .orElse(null);
    if (!unit.settled() && start == null) {
      return UnitStatus.of(Presence.ABSENT);
    } else if (!unit.settled() && start != null && start.failure() != null) {
      return unitStatus.withRefusal(refusal(start.failure()));
    }
    return unitStatus.withEnd(ModelEvents.firstEnd(unit, operations));
  }

  @Override
  public Outcome ensure(AdoptedSpec spec, Unit unit, Boot boot) {
    VmName name = VmName.of(unit);
    Vm vm = compute.get(name).orElse(null);
    if (vm == null) {
      return new Outcome.Refused(Refusal.inZone(Reason.LAUNCH_FAILED, "the VM no longer exists"));
    } else if (vm.status() != Vm.Status.TERMINATED) {
      return Outcome.ACCEPTED;
    } else if (spec.allowEdits() && unit.capacity() == Capacity.ON_DEMAND) {
      compute.edit(
          name,
          "setScheduling",
          deployment.functionAccount(),
          old -> old.withCapacity(Capacity.ON_DEMAND));
    }
    return answer(() -> compute.start(name, deployment.functionAccount(), unit.requestId("start")));
  }

  @Override
  public Outcome release(Unit unit) {
    return Outcome.ACCEPTED;
  }

  @Override
  public List<AdoptionRequest> claims(String project, @Nullable MachineEvent about) {
    return compute.all().stream()
        .filter(vm -> vm.labels().equals(KEEP_ALIVE) && vm.status() == Vm.Status.TERMINATED)
        .filter(vm -> about == null || vm.name().name().equals(about.machine()))
        .map(vm -> listed(vm.name()).withBorrowed(true).withMachineId(vm.id()))
        .flatMap(unit -> claim(unit).stream())
        .toList();
  }

  private Optional<AdoptionRequest> claim(Unit unit) {
    return compute.operations().on(VmName.of(unit)).stream()
        .reduce((earlier, later) -> later)
        .map(last -> ModelEvents.of(last).end())
        .filter(end -> end.reason().isCloudsDoing())
        .map(
            end ->
                new AdoptionRequest(
                    new AdoptedSpec(unit.name(), false), unit.withRequestedAt(end.at())));
  }

  @Override
  List<Unit> owned() {
    return List.of();
  }
}
