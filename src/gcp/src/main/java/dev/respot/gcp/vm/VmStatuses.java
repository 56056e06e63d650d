package dev.respot.gcp.vm;

import static java.util.Comparator.comparing;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.NetworkInterface;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.placement.Refusal;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Termination;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a unit's state from its instance, and its story from the operations on it. */
final class VmStatuses {
  /** Their text carries an offset, which changes with summer time, so it does not sort. */
  static final Comparator<Operation> BY_TIME =
      comparing(operation -> ComputeEvents.timeOf(operation.getInsertTime()));

  private VmStatuses() {}

  static UnitStatus of(Unit unit, Optional<Instance> found, Supplier<List<Operation>> story) {
    Optional<Instance> instance = found.filter(vm -> isOf(unit, vm));
    UnitStatus unitStatus = instance.map(VmStatuses::of).orElse(UnitStatus.of(Presence.ABSENT));
    if (unitStatus.is(Presence.UP) || (unitStatus.is(Presence.PENDING) && !unit.settled())) {
      return unitStatus;
    }
    List<Operation> operations = story.get();
    Optional<Operation> insert =
        operations.stream()
            .filter(operation -> operation.getOperationType().equals("insert"))
            .max(BY_TIME);
    // A VM whose insert is failing can show as STOPPING before it disappears.
    if (!unit.settled() && insert.isPresent()) {
      Operation operation = insert.get();
      Refusal refusal = ComputeErrors.refusal(operation);
      if (refusal != null) {
        return unitStatus.withRefusal(refusal);
      }
      unitStatus = unitStatus.withMachineId(id(operation.getTargetId()));
      // The instance was read first, so the insert may have finished since. Only an end, or a
      // second look, shows that the VM has come and gone.
      if (operation.getStatus() != Operation.Status.DONE) {
        return unitStatus.withPresence(Presence.PENDING);
      }
    }
    String machineId = unitStatus.machineId() != null ? unitStatus.machineId() : unit.machineId();
    return unitStatus.withEnd(firstEnd(unit.withMachineId(machineId), operations));
  }

  /** A VM of the same name and another id is a stray, not this unit. */
  static boolean isOf(Unit unit, Instance vm) {
    return unit.machineId() == null || unit.machineId().equals(id(vm.getId()));
  }

  static @Nullable Termination firstEnd(Unit unit, List<Operation> operations) {
    return operations.stream()
        .map(VmStatuses::event)
        .filter(unit::fits)
        .map(MachineEvent::end)
        .filter(end -> end != null && !end.reason().isRefusal())
        .min(Termination.FIRST_CAUSE)
        .orElse(null);
  }

  static UnitStatus of(Instance instance) {
    Presence presence =
        switch (instance.getStatus()) {
          case "RUNNING" -> Presence.UP;
          case "PENDING", "PROVISIONING", "STAGING" -> Presence.PENDING;
          case "TERMINATED", "STOPPED" -> Presence.STOPPED;
          // A suspended VM's processes go on when it is resumed, so it must be deleted first.
          case "PENDING_STOP",
              "STOPPING",
              "SUSPENDING",
              "SUSPENDED",
              "REPAIRING",
              "DEPROVISIONING" ->
              Presence.STOPPING;
          default -> Presence.UNOBSERVABLE;
        };
    List<String> addresses =
        instance.getNetworkInterfacesList().stream()
            .limit(1)
            .map(NetworkInterface::getNetworkIP)
            .toList();
    return UnitStatus.of(presence)
        .withMachineId(id(instance.getId()))
        .withAddresses(addresses)
        .withGranted(instance.getStatus().equals("STAGING"));
  }

  static MachineEvent event(Operation operation) {
    String error =
        operation.getError().getErrorsCount() == 0
            ? null
            : operation.getError().getErrors(0).getCode();
    return ComputeEvents.decode(
        new ComputeEvents.Call(
            operation.getOperationType(),
            operation.getTargetLink(),
            null,
            null,
            id(operation.getTargetId()),
            ComputeEvents.timeOf(operation.getInsertTime()),
            operation.getName(),
            true,
            operation.getUser(),
            error));
  }

  /** Ids are unsigned, and the client gives the large ones as negative. */
  static String id(long id) {
    return Long.toUnsignedString(id);
  }
}
