package dev.respot.gcp.vm;

import static java.util.Comparator.comparing;

import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.machine.VmSpec;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The VMs that are a cluster's nodes. GKE owns them, and respot only asks about them. */
public final class NodeVms {
  /** The cluster gives up on a silent node after five minutes. */
  private static final Duration LOOK_BACK = Duration.ofMinutes(10);

  private final ComputeApi compute;

  public NodeVms(Connection connection) {
    compute = new ComputeApi(connection);
  }

  /**
   * Google's own doing that ended the node shortly before that time. GKE then deletes the VM, and
   * gives its name to the next.
   */
  public Optional<Termination> endOf(Unit unit, String node, Instant noticedAt) {
    Unit vm =
        vm(unit, node)
            .withRequestedAt(
                Collections.max(List.of(unit.requestedAt(), noticedAt.minus(LOOK_BACK))));
    try {
      return compute.operationsOn(vm).stream()
          .map(VmStatuses::event)
          .filter(vm::fits)
          .map(MachineEvent::end)
          .filter(end -> end != null && end.reason().isCloudsDoing())
          .max(comparing(Termination::at));
    } catch (ApiError e) {
      return Optional.empty(); // The pod's own evidence stands.
    }
  }

  public Outcome preempt(Unit unit, String node) {
    return compute.simulateMaintenance(vm(unit, node));
  }

  private static Unit vm(Unit unit, String node) {
    return Unit.listed(VmSpec.BACKEND, unit.project(), unit.zone(), node);
  }
}
