package dev.respot.sim.backend;

import dev.respot.backend.Boot;
import dev.respot.backend.Claim;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Deployment;
import dev.respot.placement.Refusal;
import dev.respot.sim.model.Compute;
import dev.respot.sim.model.Vm;
import dev.respot.sim.model.VmName;
import dev.respot.sim.model.VmOperation;
import dev.respot.task.AdoptedSpec;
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
  Sighting observe(Unit unit) {
    Sighting sighting = ModelVms.sighting(compute, unit);
    List<VmOperation> operations = compute.operations().on(VmName.of(unit));
    if (sighting.is(Presence.UP) || sighting.is(Presence.PENDING)) {
      return sighting;
    }
    VmOperation start =
        operations.stream()
            .filter(each -> each.requestId().equals(unit.requestId("start")))
            .reduce((first, later) -> later)
            .orElse(null);
    if (!unit.settled() && start == null) {
      return Sighting.of(Presence.ABSENT);
    } else if (!unit.settled() && start != null && start.failure() != null) {
      return sighting.withRefusal(refusal(start.failure()));
    }
    return sighting.withEnd(ModelEvents.firstEnd(unit, operations));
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
  public List<Claim> claims(String project, @Nullable MachineEvent about) {
    return compute.all().stream()
        .filter(vm -> vm.labels().equals(KEEP_ALIVE) && vm.status() == Vm.Status.TERMINATED)
        .filter(vm -> about == null || vm.name().name().equals(about.machine()))
        .map(vm -> listed(vm.name()).withBorrowed(true).withMachineId(vm.id()))
        .flatMap(unit -> claim(unit).stream())
        .toList();
  }

  private Optional<Claim> claim(Unit unit) {
    return compute.operations().on(VmName.of(unit)).stream()
        .reduce((earlier, later) -> later)
        .map(last -> ModelEvents.of(last).end())
        .filter(end -> end.reason().isCloudsDoing())
        .map(end -> new Claim(new AdoptedSpec(unit.name(), false), unit.withRequestedAt(end.at())));
  }

  @Override
  List<Unit> owned() {
    return List.of();
  }
}
