package dev.respot.sim.backend;

import dev.respot.backend.Unit;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.VmName;
import dev.respot.cloudmodel.VmOperation;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The model's operations as events. */
public final class ModelEvents {
  private ModelEvents() {}

  public static MachineEvent of(VmOperation operation) {
    VmName vm = operation.target();
    MachineEvent event =
        MachineEvent.other(operation.type())
            .withKind(MachineEvent.Kind.CHANGED)
            .withProject(vm.project())
            .withZone(vm.zone().name())
            .withMachine(vm.name())
            .withMachineId(operation.targetId())
            .withAt(operation.insertedAt())
            .withOperation(operation.name());
    for (Compute.SystemEnd end : Compute.SystemEnd.values()) {
      if (end.operationType().equals(operation.type())) {
        return event.ended(Reason.valueOf(end.name()), operation.type(), null);
      }
    }
    return switch (operation.type()) {
      case "stop" -> event.ended(Reason.STOPPED, "stopped", operation.user());
      case "delete" -> event.ended(Reason.DELETED, "deleted", operation.user());
      case "reset" -> event.ended(Reason.GUEST_SHUTDOWN, "reset", operation.user());
      default -> event;
    };
  }

  static @Nullable Termination firstEnd(Unit unit, List<VmOperation> operations) {
    return operations.stream()
        .map(ModelEvents::of)
        .filter(unit::fits)
        .map(MachineEvent::end)
        .filter(Objects::nonNull)
        .min(Termination.FIRST_CAUSE)
        .orElse(null);
  }
}
