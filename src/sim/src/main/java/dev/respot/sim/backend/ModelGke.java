package dev.respot.sim.backend;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.respot.backend.Boot;
import dev.respot.backend.Outage;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloudmodel.Guest;
import dev.respot.cloudmodel.JobSetRequest;
import dev.respot.cloudmodel.JobSetRequest.Group;
import dev.respot.cloudmodel.JobSets;
import dev.respot.cloudmodel.JobSets.JobSet;
import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.VmName;
import dev.respot.deployment.Deployment;
import dev.respot.machine.GkeSpec;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** JobSets, each admitted by Kueue. */
public final class ModelGke extends ModelBackend<GkeSpec> {
  private final JobSets cluster;

  public ModelGke(JobSets cluster, Deployment deployment) {
    super(deployment, GkeSpec.BACKEND, GkeSpec.class);
    this.cluster = cluster;
  }

  @Override
  public Shape shape(GkeSpec spec) {
    return new Shape(1, spec.pathways() == null, null, spec.cluster());
  }

  @Override
  UnitStatus observe(Unit unit) {
    JobSet set = cluster.get(unit.name()).orElse(null);
    List<Pod> pods = cluster.podsOf(unit.name());
    if (set == null && pods.isEmpty()) {
      return UnitStatus.of(Presence.ABSENT);
    }
    List<String> seated = unit.hostIds();
    List<Pod> own =
        pods.stream()
            .filter(pod -> seated == null ? !pod.group().isReplaced() : seated.contains(pod.name()))
            .toList();
    if (set == null
        || set.isDeleted()
        || (seated != null && own.size() < seated.size())
        || !own.stream().allMatch(ModelGke::seemsWell)) {
      return lost(set, own, pods, seated);
    }
    boolean isWhole =
        pods.stream().filter(pod -> pod.isRunning() && seemsWell(pod)).count()
            >= set.request().size();
    if (seated == null && !isWhole) {
      return UnitStatus.of(Presence.PENDING)
          .withRefusal(
              pods.stream()
                  .map(Pod::shortage)
                  .filter(Objects::nonNull)
                  .findFirst()
                  .map(ModelBackend::refusal)
                  .orElse(null));
    }
    return UnitStatus.of(Presence.UP)
        .withAddresses(Collections.nCopies(own.size(), "127.0.0.1"))
        .withHostIds(own.stream().map(Pod::name).toList())
        .withOutage(outage(set, pods, isWhole));
  }

  private static @Nullable Outage outage(@Nullable JobSet set, List<Pod> pods, boolean isOver) {
    List<Termination> losses =
        pods.stream()
            .filter(pod -> pod.group().isReplaced())
            .flatMap(ModelGke::lossesOfWorker)
            .toList();
    return set != null && set.request().groups().size() > 1 ? new Outage(losses, isOver) : null;
  }

  private static boolean seemsWell(Pod pod) {
    return pod.shownTrouble().isEmpty() && pod.deletedAt() == null;
  }

  private static UnitStatus lost(
      @Nullable JobSet set, List<Pod> own, List<Pod> pods, @Nullable List<String> seated) {
    boolean isDown = pods.stream().allMatch(pod -> pod.stoppedAt() != null);
    Set<String> running =
        own.stream().filter(pod -> pod.stoppedAt() == null).map(Pod::name).collect(toSet());
    return UnitStatus.of(isDown ? Presence.STOPPED : Presence.STOPPING)
        .withEnd(
            own.stream()
                .flatMap(pod -> trouble(pod).or(() -> deletion(set, pod)).stream())
                .min(Termination.FIRST_CAUSE)
                .orElse(null))
        .withOutage(seated == null ? null : outage(set, pods, false))
        .withDownHosts(
            IntStream.range(0, seated == null ? 0 : seated.size())
                .filter(host -> !running.contains(requireNonNull(seated).get(host)))
                .boxed()
                .collect(toSet()));
  }

  private static Optional<Termination> trouble(Pod pod) {
    return pod.shownTrouble()
        .map(
            trouble ->
                Termination.of(
                    reasonFor(trouble), requireNonNull(pod.troubleAt()), trouble.name()));
  }

  /** Only a Spot node shuts down in the simulation. */
  public static Reason reasonFor(Pod.Trouble trouble) {
    return switch (trouble) {
      case NODE_SHUTDOWN, HIGHER_PRIORITY -> Reason.PREEMPTED;
      case DRAIN -> Reason.MAINTENANCE;
      case OUT_OF_MEMORY -> Reason.OUT_OF_MEMORY;
      case NODE_GONE -> Reason.UNKNOWN;
    };
  }

  private static Optional<Termination> deletion(@Nullable JobSet set, Pod pod) {
    return Optional.ofNullable(pod.deletedAt())
        .map(
            at -> {
              boolean wasSuspended =
                  set != null
                      && (set.isSuspended()
                          || (set.resumedAt() != null && set.resumedAt().isAfter(at)));
              return Termination.of(
                  wasSuspended ? Reason.PREEMPTED : Reason.DELETED, at, "deleted");
            });
  }

  /** A worker that is younger than its attempt has replaced another. */
  private static Stream<Termination> lossesOfWorker(Pod pod) {
    return Stream.concat(
        trouble(pod).stream(),
        Stream.of(Termination.of(Reason.UNKNOWN, pod.createdAt(), "replaced").withUntimed(true)));
  }

  @Override
  public Outcome ensure(GkeSpec spec, Unit unit, Boot boot) {
    boolean hasHead = spec.pathways() != null;
    Group pods =
        new Group(hasHead ? "p" : "w", spec.jobs(), spec.podsPerJob(), true, hasHead, !hasHead);
    return answer(
        () ->
            cluster.create(
                new JobSetRequest(
                    spec.cluster(),
                    VmName.of(unit),
                    unit.capacity(),
                    hasHead
                        ? List.of(new Group("h", 1, 1, false, false, true), pods)
                        : List.of(pods),
                    true,
                    labels(),
                    pod ->
                        new Guest.Host(
                            pod.name(),
                            pod.name(),
                            script(unit, boot),
                            Map.of(),
                            Map.of(),
                            () -> {}),
                    null)));
  }

  @Override
  public Outcome release(Unit unit) {
    Outcome outcome = answer(() -> cluster.delete(unit.name(), true));
    cluster.podsOf(unit.name()).forEach(pod -> answer(() -> cluster.removeFinalizer(pod.name())));
    return outcome;
  }

  /** The real backend finds pods that have outlived their JobSet by its Secret. */
  @Override
  List<Unit> owned() {
    return Stream.concat(
            cluster.all().stream().map(JobSet::request), cluster.pods().stream().map(Pod::set))
        .filter(request -> owns(request.labels()))
        .map(request -> listed(request.name()).withCluster(request.cluster()))
        .distinct()
        .toList();
  }
}
