package dev.respot.gcp.tpu;

import com.google.cloud.tpu.v2.NetworkEndpoint;
import com.google.cloud.tpu.v2.Node;
import com.google.cloud.tpu.v2.QueuedResource;
import com.google.cloud.tpu.v2.QueuedResourceState;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.gcp.client.Protos;
import dev.respot.machine.Capacity;
import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a unit's state from its queued resource and its nodes. No one state name is relied on. */
record TpuStatuses(Unit unit, Instant now) {
  private static final int RESOURCE_EXHAUSTED = 8;
  private static final Set<Integer> WORTH_ANOTHER_ZONE =
      Set.of(4, RESOURCE_EXHAUSTED, 9, 10, 13, 14);
  private static final Set<Node.State> DOWN =
      Set.of(Node.State.PREEMPTED, Node.State.TERMINATED, Node.State.STOPPED);

  /** The nodes are in slice order, and one that is gone is empty. */
  UnitStatus of(QueuedResource resource, Supplier<List<Optional<Node>>> nodes) {
    QueuedResourceState state = resource.getState();
    return switch (state.getState()) {
      case CREATING, ACCEPTED, WAITING_FOR_RESOURCES, PROVISIONING ->
          UnitStatus.of(
                  unit.settled() && !unit.addresses().isEmpty()
                      ? Presence.STOPPING
                      : Presence.PENDING)
              .withGranted(state.getState() == QueuedResourceState.State.PROVISIONING);
      case ACTIVE -> active(nodes.get());
      case SUSPENDING -> UnitStatus.of(Presence.STOPPING).withEnd(suspension(state));
      case SUSPENDED -> UnitStatus.of(Presence.STOPPED).withEnd(suspension(state));
      case FAILED -> failed(state.getFailedData().getError());
      case DELETING -> UnitStatus.of(Presence.STOPPING);
      case STATE_UNSPECIFIED, UNRECOGNIZED ->
          UnitStatus.unobservable("its state is one that respot does not know");
    };
  }

  private UnitStatus failed(com.google.rpc.Status error) {
    UnitStatus stopped = UnitStatus.of(Presence.STOPPED);
    return unit.addresses().isEmpty()
        ? stopped.withRefusal(refusal(error.getCode(), error.getMessage()))
        : stopped;
  }

  /** Quota and capacity share one code, and a request that expired in the queue has another. */
  static Refusal refusal(int code, String message) {
    String words = message.toLowerCase(Locale.ROOT);
    if (words.contains("quota")) {
      return GoogleRefusals.of(
          Reason.QUOTA,
          words.contains("region") ? Refusal.Scope.REGION : Refusal.Scope.ZONE,
          message,
          List.of());
    }
    boolean shortage =
        code == 0
            || WORTH_ANOTHER_ZONE.contains(code)
            || words.matches("(?s).*(preempt|expire|capacity).*");
    return GoogleRefusals.inZone(
        shortage ? Reason.NO_CAPACITY : Reason.LAUNCH_FAILED,
        message.isEmpty() ? "the request failed" : message);
  }

  private UnitStatus active(List<Optional<Node>> nodes) {
    if (nodes.stream()
        .allMatch(node -> node.filter(it -> it.getState() == Node.State.READY).isPresent())) {
      return UnitStatus.of(Presence.UP)
          .withAddresses(
              nodes.stream()
                  .flatMap(node -> node.orElseThrow().getNetworkEndpointsList().stream())
                  .map(NetworkEndpoint::getIpAddress)
                  .toList());
    }
    int hosts = Math.max(1, unit.hosts() / nodes.size());
    Set<Integer> downHosts =
        IntStream.range(0, nodes.size() * hosts)
            .filter(
                host ->
                    nodes
                        .get(host / hosts)
                        .map(node -> DOWN.contains(node.getState()))
                        .orElse(true))
            .boxed()
            .collect(Collectors.toSet());
    if (downHosts.isEmpty() && !unit.settled()) {
      return UnitStatus.of(Presence.PENDING);
    }
    Termination end =
        nodes.stream()
            .flatMap(Optional::stream)
            .map(this::endOf)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return UnitStatus.of(
            downHosts.size() == nodes.size() * hosts ? Presence.STOPPED : Presence.STOPPING)
        .withDownHosts(downHosts)
        .withEnd(end);
  }

  private @Nullable Termination endOf(Node node) {
    String state = "Cloud TPU shows " + Protos.lastPart(node.getName()) + " as " + node.getState();
    return switch (node.getState()) {
      case PREEMPTED -> untimed(Reason.PREEMPTED, state);
      case TERMINATED -> untimed(Reason.MAINTENANCE, state);
      case REPAIRING -> untimed(Reason.HOST_ERROR, state);
      case STOPPED, STOPPING -> untimed(Reason.STOPPED, "stopped by someone");
      default -> null;
    };
  }

  private @Nullable Termination suspension(QueuedResourceState state) {
    return switch (state.getStateInitiator()) {
      case SERVICE ->
          untimed(
              unit.capacity() == Capacity.SPOT ? Reason.PREEMPTED : Reason.MAINTENANCE,
              "Cloud TPU suspended the queued resource");
      case USER -> untimed(Reason.DELETED, "deleted by someone");
      default -> null;
    };
  }

  private Termination untimed(Reason reason, String evidence) {
    return Termination.of(reason, now, evidence).withUntimed(true);
  }
}
