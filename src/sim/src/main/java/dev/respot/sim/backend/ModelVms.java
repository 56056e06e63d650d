package dev.respot.sim.backend;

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
import dev.respot.machine.Capacity;
import dev.respot.machine.VmSpec;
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
  UnitStatus observe(Unit unit) {
    UnitStatus unitStatus = unitStatus(compute, unit);
    if (unitStatus.is(Presence.UP) || unitStatus.is(Presence.PENDING)) {
      return unitStatus;
    }
    List<VmOperation> operations = compute.operations().on(VmName.of(unit));
    VmOperation insert =
        operations.stream()
            .filter(each -> each.type().equals("insert"))
            .reduce((first, later) -> later)
            .orElse(null);
    if (!unit.settled() && insert != null) {
      unitStatus = unitStatus.withMachineId(insert.targetId());
      if (insert.failure() != null) {
        return unitStatus.withRefusal(refusal(insert.failure()));
      } else if (!insert.done()) {
        return unitStatus.withPresence(Presence.PENDING);
      }
    }
    String id = unit.settled() ? unit.machineId() : unitStatus.machineId();
    return unitStatus.withEnd(ModelEvents.firstEnd(unit.withMachineId(id), operations));
  }

  static UnitStatus unitStatus(Compute compute, Unit unit) {
    return compute
        .get(VmName.of(unit))
        .filter(vm -> unit.machineId() == null || unit.machineId().equals(vm.id()))
        .map(
            vm ->
                UnitStatus.of(presence(vm))
                    .withMachineId(vm.id())
                    .withAddresses(List.of("127.0.0.1")))
        .orElse(UnitStatus.of(Presence.ABSENT));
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
