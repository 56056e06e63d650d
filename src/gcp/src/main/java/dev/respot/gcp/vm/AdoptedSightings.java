package dev.respot.gcp.vm;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.placement.Refusal;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Optional;

/** Tells one run of a user's own VM from the runs before it, by the operations on the VM. */
final class AdoptedSightings {
  private AdoptedSightings() {}

  static Sighting of(Unit unit, Optional<Instance> instance, List<Operation> operations) {
    Optional<Instance> found = instance.filter(vm -> VmSightings.isOf(unit, vm));
    Sighting sighting = found.map(AdoptedSightings::of).orElse(Sighting.of(Presence.ABSENT));
    if (sighting.is(Presence.UP)) {
      return sighting;
    } else if (unit.settled()) {
      return sighting.withEnd(VmSightings.firstEnd(unit, operations));
    }
    return found.isEmpty() || sighting.is(Presence.PENDING)
        ? sighting
        : beforeItsRun(unit, found.get(), sighting, operations);
  }

  /** A stopped VM is this unit's only once this unit's own start has reached it. */
  private static Sighting beforeItsRun(
      Unit unit, Instance vm, Sighting stopped, List<Operation> operations) {
    Optional<Operation> start =
        operations.stream()
            .filter(each -> each.getClientOperationId().equals(unit.requestId("start")))
            .max(VmSightings.BY_TIME);
    if (start.isEmpty()) {
      return isGoogleRestarting(vm, operations)
          ? stopped.withPresence(Presence.PENDING)
          : Sighting.of(Presence.ABSENT);
    }
    Refusal refusal = ComputeErrors.refusal(start.get());
    if (refusal != null) {
      return stopped.withRefusal(refusal);
    }
    return start.get().getStatus() == Operation.Status.DONE
        ? stopped.withEnd(VmSightings.firstEnd(unit, operations))
        : stopped.withPresence(Presence.PENDING);
  }

  static Sighting of(Instance vm) {
    Sighting sighting = VmSightings.of(vm);
    return vm.getStatus().equals("SUSPENDED") ? sighting.withPresence(Presence.STOPPED) : sighting;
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
        .map(VmSightings::event)
        .filter(
            event ->
                event.kind() == MachineEvent.Kind.STARTED
                    || (event.end() != null && !event.end().reason().isRefusal()))
        .max(comparing(event -> requireNonNull(event.at())))
        .map(MachineEvent::end);
  }
}
