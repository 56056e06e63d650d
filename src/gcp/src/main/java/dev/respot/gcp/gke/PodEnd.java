package dev.respot.gcp.gke;

import static java.util.Objects.requireNonNullElse;

import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod ended or is ending, by its own status. Its phase and its exit code say little: one that
 * exits 0 as its node shuts down has "succeeded".
 *
 * @param lostNode the node that went, of which Compute may know more
 */
record PodEnd(Termination end, @Nullable String lostNode) {
  private static final int MAX_WORDS = 300;

  /** Empty while all is well with it. */
  static Optional<PodEnd> of(JobPod pod, Instant now) {
    Optional<ContainerStateTerminated> exit =
        pod.container().map(ContainerStatus::getState).map(ContainerState::getTerminated);
    Instant exitedAt = exit.flatMap(it -> JobPod.time(it.getFinishedAt())).orElse(now);
    return disruption(pod, exitedAt)
        .or(() -> exit.filter(PodEnd::isOutOfMemory).map(it -> exited(pod, it, now)))
        .or(
            () ->
                pod.deletedAt()
                    .filter(at -> exit.isEmpty() || !at.isAfter(exitedAt))
                    .map(at -> end(Reason.DELETED, at, "deleted by someone, as pod " + pod.name())))
        .or(() -> exit.filter(any -> pod.isDown()).map(it -> exited(pod, it, now)))
        .or(() -> silence(pod, now));
  }

  /** The last exit of a container that was, or will be, restarted in place. */
  static Optional<PodEnd> ofRestart(JobPod pod, Instant now) {
    return pod.container().stream()
        .flatMap(it -> Stream.of(it.getState(), it.getLastState()))
        .filter(Objects::nonNull)
        .map(ContainerState::getTerminated)
        .filter(Objects::nonNull)
        .findFirst()
        .map(exit -> exited(pod, exit, now));
  }

  private static Optional<PodEnd> disruption(JobPod pod, Instant exitedAt) {
    PodStatus status = pod.pod().getStatus();
    PodCondition target = pod.condition("DisruptionTarget", "True").orElse(null);
    if (target == null && !(pod.isDown() && status.getReason() != null)) {
      return Optional.empty();
    }
    Instant at =
        target == null ? exitedAt : JobPod.time(target.getLastTransitionTime()).orElse(exitedAt);
    String words =
        words(requireNonNullElse(status.getMessage(), target == null ? "" : target.getMessage()));
    String cause = target == null ? "TerminationByKubelet" : String.valueOf(target.getReason());
    String which = "pod " + pod.name();
    return Optional.of(
        switch (cause) {
          case "TerminationByKubelet" -> byKubelet(pod, at, words);
          case "PreemptionByScheduler" ->
              end(
                  Reason.PREEMPTED,
                  at,
                  "the scheduler gave the node of " + which + " to a pod of higher priority");
          case "EvictionByEvictionAPI" ->
              end(Reason.MAINTENANCE, at, which + " was evicted, as when a node is drained");
          default -> withNode(pod, Reason.UNKNOWN, at, which + " lost its node (" + words + ")");
        });
  }

  /** It ends pods when its node shuts down, and also when the node is short of something. */
  private static PodEnd byKubelet(JobPod pod, Instant at, String words) {
    if (words.contains("shutdown") || words.contains("shutting down")) {
      return pod.isOnSpot()
          ? withNode(pod, Reason.PREEMPTED, at, "the Spot node of pod " + pod.name() + " shut down")
          : withNode(pod, Reason.MAINTENANCE, at, "the node of pod " + pod.name() + " shut down");
    }
    Reason reason = words.contains("resource: memory") ? Reason.OUT_OF_MEMORY : Reason.HOST_ERROR;
    return end(reason, at, "its node ended pod " + pod.name() + ": " + words);
  }

  /** The control plane marks a pod so when its node stops answering, minutes before it gives up. */
  private static Optional<PodEnd> silence(JobPod pod, Instant now) {
    if (pod.isDown()) {
      return Optional.of(end(Reason.UNKNOWN, now, "pod " + pod.name() + " has stopped"));
    }
    return pod.condition("Ready", "False")
        .filter(any -> pod.isRunning() && pod.condition("ContainersReady", "True").isPresent())
        .map(it -> JobPod.time(it.getLastTransitionTime()).orElse(now))
        .map(
            at ->
                withNode(pod, Reason.UNKNOWN, at, "the node of pod " + pod.name() + " is silent"));
  }

  private static PodEnd exited(JobPod pod, ContainerStateTerminated exit, Instant now) {
    Instant at = JobPod.time(exit.getFinishedAt()).orElse(now);
    if (isOutOfMemory(exit)) {
      return end(Reason.OUT_OF_MEMORY, at, "the kernel killed pod " + pod.name() + " for memory");
    }
    String words = words(exit.getMessage());
    return end(
        Reason.GUEST_SHUTDOWN,
        at,
        "the %s of pod %s exited with code %d%s"
            .formatted(
                pod.hasAgent() ? "agent" : "worker",
                pod.name(),
                exit.getExitCode(),
                words.isEmpty() ? "" : ": " + words));
  }

  private static boolean isOutOfMemory(ContainerStateTerminated exit) {
    return "OOMKilled".equals(exit.getReason());
  }

  /** The end of a message, on one line. */
  static String words(@Nullable String message) {
    String line =
        requireNonNullElse(message, "").strip().replaceAll("\\s+", " ").replaceFirst("\\.$", "");
    return line.substring(Math.max(0, line.length() - MAX_WORDS));
  }

  private static PodEnd end(Reason reason, Instant at, String evidence) {
    return new PodEnd(Termination.of(reason, at, evidence), null);
  }

  private static PodEnd withNode(JobPod pod, Reason reason, Instant at, String evidence) {
    return new PodEnd(Termination.of(reason, at, evidence), pod.node().orElse(null));
  }

  boolean is(Reason reason) {
    return end.reason() == reason;
  }
}
