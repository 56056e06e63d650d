package dev.respot.gcp.vm;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.placement.Refusal;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Optional;

/** Tells one run of a user's own VM from the runs before it, by the operations on the VM. */
final class AdoptedStatuses {
  private AdoptedStatuses() {}

  static UnitStatus of(Unit unit, Optional<Instance> instance, List<Operation> operations) {
    Optional<Instance> found = instance.filter(vm -> VmStatuses.isOf(unit, vm));
    UnitStatus unitStatus = found.map(AdoptedStatuses::of).orElse(UnitStatus.of(Presence.ABSENT));
    if (unitStatus.is(Presence.UP)) {
      return unitStatus;
    } else if (unit.settled()) {
      return unitStatus.withEnd(VmStatuses.firstEnd(unit, operations));
    }
    return found.isEmpty() || unitStatus.is(Presence.PENDING)
        ? unitStatus
        : beforeItsRun(unit, found.get(), unitStatus, operations);
  }

  /** A stopped VM is this unit's only once this unit's own start has reached it. */
  private static UnitStatus beforeItsRun(
      Unit unit, Instance vm, UnitStatus stopped, List<Operation> operations) {
    Optional<Operation> start =
        operations.stream()
            .filter(each -> each.getClientOperationId().equals(unit.requestId("start")))
            .max(VmStatuses.BY_TIME);
    if (start.isEmpty()) {
      return isGoogleRestarting(vm, operations)
          ? stopped.withPresence(Presence.PENDING)
          : UnitStatus.of(Presence.ABSENT);
    }
    Refusal refusal = ComputeErrors.refusal(start.get());
    if (refusal != null) {
      return stopped.withRefusal(refusal);
    }
    return start.get().getStatus() == Operation.Status.DONE
        ? stopped.withEnd(VmStatuses.firstEnd(unit, operations))
        : stopped.withPresence(Presence.PENDING);
  }

  static UnitStatus of(Instance vm) {
    UnitStatus unitStatus = VmStatuses.of(vm);
    return vm.getStatus().equals("SUSPENDED")
        ? unitStatus.withPresence(Presence.STOPPED)
        : unitStatus;
  }

  static boolean isGoogleRestarting(Instance vm, List<Operation> operations) {
    return vm.getScheduling().getAutomaticRestart()
        && lastEnd(operations)
            .filter(end -> end.reason() == Reason.HOST_ERROR || end.reason() == Reason.MAINTENANCE)
            .isPresent();
  }

  /** The end that the VM's latest start or end tells of. */
  static Optional<Termination> lastEnd(List<Operation> operations) {
    return operations.stream()
        .map(VmStatuses::event)
        .filter(
            event ->
                event.kind() == MachineEvent.Kind.STARTED
                    || (event.end() != null && !event.end().reason().isRefusal()))
        .max(comparing(event -> requireNonNull(event.at())))
        .map(MachineEvent::end);
  }
}
