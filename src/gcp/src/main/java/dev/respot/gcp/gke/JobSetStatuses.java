package dev.respot.gcp.gke;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.respot.backend.Outage;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import io.fabric8.kubernetes.api.model.Event;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a unit's state from its JobSet and its pods.
 *
 * @param set null if it is gone, which its pods need not be
 * @param pods in the order of their places
 * @param events those about the object of a name
 * @param nodeEnd Compute's word on a node that went at about that time
 */
record JobSetStatuses(
    Unit unit,
    @Nullable JobSet set,
    List<JobPod> pods,
    Function<String, List<Event>> events,
    BiFunction<String, Instant, Optional<Termination>> nodeEnd,
    Instant now) {

  /** When one pod fails, the Job deletes the others, within a second and by another clock. */
  private static final Comparator<PodEnd> FIRST_CAUSE =
      comparing(it -> it.end().at().plusSeconds(it.is(Reason.DELETED) ? 2 : 0));

  UnitStatus read() {
    if (set == null && pods.isEmpty()) {
      return UnitStatus.of(Presence.ABSENT);
    }
    List<String> seated = unit.hostIds();
    List<JobPod> own =
        pods.stream()
            .filter(pod -> seated == null ? pod.hasAgent() : seated.contains(pod.name()))
            .toList();
    List<PodEnd> ends =
        Stream.concat(own.stream().flatMap(pod -> PodEnd.of(pod, now).stream()), lostForGood())
            .toList();
    boolean isMissingOne = seated != null && own.size() < seated.size();
    if (set == null || set.isDeleted() || set.isOver() || isMissingOne || !ends.isEmpty()) {
      return lost(own, ends, isMissingOne);
    }
    int size = set.sizes().values().stream().mapToInt(Integer::intValue).sum();
    boolean isWhole = pods.stream().filter(this::isAtWork).count() >= size;
    if (seated == null && !isWhole) {
      List<JobPod> coming = pods.stream().filter(pod -> !pod.isDown()).toList();
      return UnitStatus.of(Presence.PENDING)
          .withRefusal(new PodRefusals(events, now).of(set, coming).orElse(null))
          .withGranted(coming.stream().filter(pod -> pod.node().isPresent()).count() >= size);
    }
    return UnitStatus.of(Presence.UP)
        .withAddresses(own.stream().map(pod -> pod.pod().getStatus().getPodIP()).toList())
        .withHostIds(own.stream().map(JobPod::name).toList())
        .withOutage(outage(isWhole));
  }

  private @Nullable Outage outage(boolean isOver) {
    return set != null && set.sizes().containsKey(ObjectNames.PATHWAYS_WORKERS)
        ? new Outage(lossesOfWorkers(), isOver)
        : null;
  }

  /** A worker that exits 0 as its node goes has completed, and its Job makes no other. */
  private Stream<PodEnd> lostForGood() {
    return pods.stream()
        .filter(pod -> !pod.hasAgent() && "Succeeded".equals(pod.pod().getStatus().getPhase()))
        .flatMap(pod -> PodEnd.of(pod, now).stream())
        .filter(it -> it.end().reason().isCloudsDoing());
  }

  private boolean isAtWork(JobPod pod) {
    // A head's sidecar may restart at any time, and its command is the judge of that.
    boolean isUp = (pod.hasAgent() && unit.hostIds() != null) ? pod.isRunning() : pod.isReady();
    return isUp && PodEnd.of(pod, now).isEmpty();
  }

  private UnitStatus lost(List<JobPod> own, List<PodEnd> ends, boolean isMissingOne) {
    UnitStatus unitStatus =
        UnitStatus.of(
            pods.stream().allMatch(JobPod::isDown) ? Presence.STOPPED : Presence.STOPPING);
    Termination end = firstCause(ends, isMissingOne).orElse(null);
    List<String> seated = unit.hostIds();
    if (seated == null && end != null && end.reason() == Reason.GUEST_SHUTDOWN) {
      return unitStatus.withRefusal(PodRefusals.ofEarlyExit(end));
    } else if (seated == null) {
      Optional<String> failure = Optional.ofNullable(set).flatMap(JobSet::failure);
      return end == null && failure.isPresent()
          ? unitStatus.withRefusal(GoogleRefusals.inZone(Reason.LAUNCH_FAILED, failure.get()))
          : unitStatus.withEnd(end);
    }
    Set<String> running =
        own.stream().filter(pod -> !pod.isDown()).map(JobPod::name).collect(toSet());
    return unitStatus
        .withEnd(end)
        .withOutage(outage(false))
        .withDownHosts(
            IntStream.range(0, seated.size())
                .filter(host -> !running.contains(seated.get(host)))
                .boxed()
                .collect(toSet()));
  }

  private Optional<Termination> firstCause(List<PodEnd> ends, boolean isMissingOne) {
    Optional<PodEnd> first = ends.stream().min(FIRST_CAUSE);
    if (first.filter(it -> !it.is(Reason.DELETED)).isPresent()) {
      return first.map(this::withComputesWord);
    }
    Instant at = first.map(it -> it.end().at()).orElse(now);
    if (set == null || set.isDeleted()) {
      return Optional.of(Termination.of(Reason.DELETED, at, "deleted by someone, with its JobSet"));
    } else if (set.wasSuspendedAt(at)) {
      return Optional.of(
          set.isQueued()
              ? Termination.of(Reason.PREEMPTED, at, "Kueue suspended the JobSet")
              : Termination.of(Reason.STOPPED, at, "suspended by someone, with its JobSet"));
    }
    // The pod that is gone may have taken the cause with it, and the rest only followed.
    return first.filter(any -> !isMissingOne).map(PodEnd::end);
  }

  /** The latest that took a node away, that a worker brought on itself, and that left no word. */
  private List<Termination> lossesOfWorkers() {
    List<JobPod> workers = pods.stream().filter(pod -> !pod.hasAgent()).toList();
    List<PodEnd> ends =
        workers.stream()
            .flatMap(pod -> PodEnd.of(pod, now).or(() -> PodEnd.ofRestart(pod, now)).stream())
            .filter(it -> !it.is(Reason.DELETED))
            .toList();
    Comparator<PodEnd> byTime = comparing(it -> it.end().at());
    Predicate<PodEnd> isOwn = it -> it.is(Reason.GUEST_SHUTDOWN) || it.is(Reason.OUT_OF_MEMORY);
    Optional<Termination> ofNode =
        ends.stream().filter(isOwn.negate()).max(byTime).map(this::withComputesWord);
    // It may have followed the command's exit within the second that its stamp rounds down.
    Optional<Termination> own =
        ends.stream()
            .filter(isOwn)
            .max(byTime)
            .map(it -> it.end().withAt(it.end().at().plusSeconds(1)));
    // GKE clears away a lost node's pods, and then only their replacements' age tells of the loss.
    Optional<Termination> replaced =
        workers.stream()
            .flatMap(pod -> pod.createdAt().stream())
            .max(Comparator.naturalOrder())
            .map(
                at ->
                    Termination.of(Reason.UNKNOWN, at, "a worker was replaced").withUntimed(true));
    return Stream.of(ofNode, own, replaced).flatMap(Optional::stream).toList();
  }

  /** A preemption, maintenance and a host's failure look alike from inside the cluster. */
  private Termination withComputesWord(PodEnd pod) {
    Termination seen = pod.end();
    return Optional.ofNullable(pod.lostNode())
        .flatMap(node -> nodeEnd.apply(node, seen.at()))
        .map(told -> told.withEvidence(seen.evidence() + ": " + told.evidence()))
        .orElse(seen);
  }
}
