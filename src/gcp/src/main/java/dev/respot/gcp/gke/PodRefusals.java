package dev.respot.gcp.gke;

import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Why a JobSet's pods will not come. Kubernetes itself never gives up on one.
 *
 * @param events those about the object of a name
 */
record PodRefusals(Function<String, List<Event>> events, Instant now) {
  /**
   * For trouble that often passes by itself: a busy registry, or a node pool that is being made.
   */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final Pattern TROUBLE = Pattern.compile("Err|BackOff|Invalid");
  private static final Pattern LASTING =
      Pattern.compile(
          "(?i)InvalidImageName|denied|unauthorized|forbidden|not ?found|manifest unknown|no such host|no match for platform");

  Optional<Refusal> of(JobSet set, List<JobPod> pods) {
    return pods.stream()
        .flatMap(pod -> ofContainers(pod).stream())
        .findFirst()
        .or(
            () ->
                pods.stream()
                    .filter(pod -> pod.node().isEmpty())
                    .findFirst()
                    .flatMap(this::ofScaleUp))
        .or(
            () ->
                set.sizes().keySet().stream()
                    .filter(job -> pods.stream().noneMatch(pod -> pod.replicatedJob().equals(job)))
                    .filter(any -> !set.isSuspended())
                    .findFirst()
                    .flatMap(job -> ofCreation(ObjectNames.firstJob(set.name(), job))));
  }

  /** An agent that exits before it has had any orders could not run in its image. */
  static Refusal ofEarlyExit(Termination exit) {
    return everywhere(
        "the image needs python3, of version 3.8 or later, on its PATH; " + exit.evidence());
  }

  private Optional<Refusal> ofContainers(JobPod pod) {
    PodStatus status = pod.pod().getStatus();
    Instant since = JobPod.time(status.getStartTime()).or(pod::createdAt).orElse(now);
    return Stream.concat(
            status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
        .map(ContainerStatus::getState)
        .filter(Objects::nonNull)
        .map(ContainerState::getWaiting)
        .filter(it -> it != null && TROUBLE.matcher(String.valueOf(it.getReason())).find())
        .map(it -> it.getReason() + ": " + PodEnd.words(it.getMessage()))
        .filter(words -> isOld(since) || (words.contains("Image") && LASTING.matcher(words).find()))
        .findFirst()
        .map(words -> everywhere("pod " + pod.name() + " cannot start (" + words + ")"));
  }

  /** That a pod fits no node is how every scale-up begins, so only the autoscaler's word counts. */
  private Optional<Refusal> ofScaleUp(JobPod pod) {
    List<Event> said = events.apply(pod.name());
    boolean isHopeless =
        latest(said, "TriggeredScaleUp").isEmpty()
            && pod.createdAt().filter(this::isOld).isPresent();
    return latest(said, "FailedScaleUp")
        .or(() -> latest(said, "NotTriggerScaleUp").filter(any -> isHopeless))
        .map(event -> KubernetesEvents.shortage(PodEnd.words(event.getMessage())));
  }

  /** The API server refuses the Job's pods, as when their account is missing. */
  private Optional<Refusal> ofCreation(String job) {
    return latest(events.apply(job), "FailedCreate")
        .flatMap(
            event -> {
              String words = PodEnd.words(event.getMessage());
              return words.contains("exceeded quota")
                  ? Optional.of(KubernetesEvents.shortage(words))
                  : JobPod.time(event.getMetadata().getCreationTimestamp())
                      .filter(this::isOld)
                      .map(any -> everywhere(words));
            });
  }

  private static Optional<Event> latest(List<Event> events, String reason) {
    return events.stream().filter(it -> reason.equals(it.getReason())).reduce((one, next) -> next);
  }

  private boolean isOld(Instant since) {
    return !now.isBefore(since.plus(PATIENCE));
  }

  /** Another zone would only start a node in vain. */
  private static Refusal everywhere(String words) {
    return new Refusal(Reason.LAUNCH_FAILED, Refusal.Scope.EVERYWHERE, words, List.of());
  }
}
