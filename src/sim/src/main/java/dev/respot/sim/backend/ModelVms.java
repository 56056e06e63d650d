package dev.respot.sim.backend;

import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Deployment;
import dev.respot.sim.model.Compute;
import dev.respot.sim.model.Vm;
import dev.respot.sim.model.VmName;
import dev.respot.sim.model.VmOperation;
import dev.respot.task.VmSpec;
import java.util.List;
import java.util.Map;

/** New VMs. */
public final class ModelVms extends ModelBackend<VmSpec> {
  private final Compute compute;

  public ModelVms(Compute compute, Deployment deployment) {
    super(deployment, VmSpec.BACKEND, VmSpec.class);
    this.compute = compute;
  }

  @Override
  public Shape shape(VmSpec spec) {
    return new Shape(spec.count(), true, null, null);
  }

  @Override
  Sighting observe(Unit unit) {
    Sighting sighting = sighting(compute, unit);
    if (sighting.is(Presence.UP) || sighting.is(Presence.PENDING)) {
      return sighting;
    }
    List<VmOperation> operations = compute.operations().on(VmName.of(unit));
    VmOperation insert =
        operations.stream()
            .filter(each -> each.type().equals("insert"))
            .reduce((first, later) -> later)
            .orElse(null);
    if (!unit.settled() && insert != null) {
      sighting = sighting.withMachineId(insert.targetId());
      if (insert.failure() != null) {
        return sighting.withRefusal(refusal(insert.failure()));
      } else if (!insert.done()) {
        return sighting.withPresence(Presence.PENDING);
      }
    }
    String id = unit.settled() ? unit.machineId() : sighting.machineId();
    return sighting.withEnd(ModelEvents.firstEnd(unit.withMachineId(id), operations));
  }

  static Sighting sighting(Compute compute, Unit unit) {
    return compute
        .get(VmName.of(unit))
        .filter(vm -> unit.machineId() == null || unit.machineId().equals(vm.id()))
        .map(
            vm ->
                Sighting.of(presence(vm))
                    .withMachineId(vm.id())
                    .withAddresses(List.of("127.0.0.1")))
        .orElse(Sighting.of(Presence.ABSENT));
  }

  private static Presence presence(Vm vm) {
    return switch (vm.status()) {
      case PROVISIONING -> Presence.PENDING;
      case RUNNING -> Presence.UP;
      case STOPPING -> Presence.STOPPING;
      case TERMINATED -> Presence.STOPPED;
    };
  }

  @Override
  public Outcome ensure(VmSpec spec, Unit unit, Boot boot) {
    Vm vm =
        Vm.wanted(
                VmName.of(unit),
                unit.capacity(),
                labels(),
                Map.of(Vm.STARTUP_SCRIPT, script(unit, boot)))
            .withAdvanceNotice(unit.capacity() == Capacity.SPOT && !spec.shortNotice());
    return answer(() -> compute.insert(vm, deployment.functionAccount(), unit.requestId("insert")));
  }

  @Override
  public Outcome release(Unit unit) {
    return answer(() -> compute.delete(VmName.of(unit), deployment.functionAccount()));
  }

  @Override
  List<Unit> owned() {
    return compute.all().stream()
        .filter(vm -> owns(vm.labels()))
        .map(vm -> listed(vm.name()))
        .toList();
  }
}
