package dev.respot.cloudmodel;

import dev.respot.base.Hashes;
import dev.respot.cloudmodel.JobSetRequest.Group;
import dev.respot.cloudmodel.Pod.Trouble;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * GKE's JobSets and their pods, each on a node of its own. It stands for the JobSet and Job
 * controllers, the autoscaler, the kubelets and the garbage collector together.
 */
public final class JobSets {
  /**
   * A JobSet at one moment.
   *
   * @param isDeleted it stays until its pods have gone
   */
  @RecordBuilder
  public record JobSet(
      JobSetRequest request,
      boolean isDeleted,
      boolean hasFailed,
      boolean isSuspended,
      @Nullable Instant resumedAt)
      implements JobSetsJobSetBuilder.With {}

  /** Hears a Kubernetes event's reason. */
  public interface Events {
    void happened(Pod pod, String reason);
  }

  private static final class Life {
    Pod pod;
    @Nullable HostGroup host;

    Life(Pod pod) {
      this.pod = pod;
    }
  }

  private final Scheduler scheduler;
  private final Stock stock;
  private final Guest.Factory guests;
  private final Pace pace;
  private final Events events;
  private final Map<String, JobSet> sets = new LinkedHashMap<>();
  private final Map<String, Life> lives = new LinkedHashMap<>();
  private int podsMade;

  public JobSets(Scheduler scheduler, Stock stock, Guest.Factory guests, Pace pace, Events events) {
    this.scheduler = scheduler;
    this.stock = stock;
    this.guests = guests;
    this.pace = pace;
    this.events = events;
  }

  public synchronized Optional<JobSet> get(String name) {
    return Optional.ofNullable(sets.get(name));
  }

  public synchronized List<JobSet> all() {
    return List.copyOf(sets.values());
  }

  /** Some may have outlived their JobSet. */
  public synchronized List<Pod> pods() {
    return lives.values().stream().map(life -> life.pod).toList();
  }

  public List<Pod> podsOf(String set) {
    return pods().stream().filter(pod -> pod.set().name().name().equals(set)).toList();
  }

  public synchronized void create(JobSetRequest request) {
    String name = request.name().name();
    if (sets.containsKey(name)) {
      throw Denial.alreadyExists(name);
    }
    sets.put(name, new JobSet(request, false, false, false, null));
    addPods(request);
  }

  /** In the foreground, the JobSet stays until its pods have gone. Else it goes at once. */
  public synchronized void delete(String name, boolean inForeground) {
    JobSet set = get(name).orElseThrow(() -> Denial.notFound(name));
    sets.put(name, set.withIsDeleted(true));
    podsOf(name).forEach(pod -> deletePod(pod.name()));
    if (!inForeground) {
      sets.remove(name);
    }
    later(pace.delete(), this::collect);
  }

  /** As Kueue does to make room. Its pods go, and new ones come when it is resumed. */
  public synchronized void suspend(String name) {
    change(name, set -> set.withIsSuspended(true));
    podsOf(name).forEach(pod -> deletePod(pod.name()));
  }

  public synchronized void resume(String name) {
    JobSet set = sets.get(name);
    if (set != null && set.isSuspended()) {
      sets.put(name, set.withIsSuspended(false).withResumedAt(scheduler.instant()));
      if (isActive(set.request())) {
        addPods(set.request());
      }
    }
  }

  public synchronized void deletePod(String name) {
    Life life = lives.get(name);
    if (life != null && life.pod.deletedAt() == null) {
      life.pod = life.pod.withDeletedAt(scheduler.instant());
      stop(life);
    }
  }

  public synchronized void removeFinalizer(String name) {
    Life life = Optional.ofNullable(lives.get(name)).orElseThrow(() -> Denial.notFound(name));
    life.pod = life.pod.withHasFinalizer(false);
    collect();
  }

  /** Returns whether the pod was healthy. */
  public synchronized boolean disrupt(String name, Trouble trouble) {
    Life life = lives.get(name);
    if (life == null || !life.pod.isHealthy()) {
      return false;
    }
    Instant now = scheduler.instant();
    boolean isDeleted = trouble != Trouble.NODE_SHUTDOWN && trouble != Trouble.OUT_OF_MEMORY;
    life.pod =
        life.pod.withTrouble(trouble).withTroubleAt(now).withDeletedAt(isDeleted ? now : null);
    boolean isSudden = trouble == Trouble.NODE_GONE || trouble == Trouble.OUT_OF_MEMORY;
    if (isSudden && life.host != null) {
      life.host.powerOff();
    }
    stop(life);
    return true;
  }

  public synchronized void powerOffAll() {
    lives.values().stream()
        .map(life -> life.host)
        .filter(Objects::nonNull)
        .toList()
        .forEach(HostGroup::powerOff);
  }

  private void addPods(JobSetRequest request) {
    for (Group group : request.groups()) {
      for (int place = 0; place < group.jobs() * group.podsPerJob(); place++) {
        addPod(request, group, place / group.podsPerJob(), place % group.podsPerJob());
      }
    }
  }

  private void addPod(JobSetRequest request, Group group, int job, int index) {
    String name =
        "%s-%s-%d-%d-%s"
            .formatted(
                request.name().name(), group.name(), job, index, Hashes.hex("pod" + ++podsMade, 5));
    Life life =
        new Life(
            PodBuilder.builder()
                .set(request)
                .group(group)
                .job(job)
                .index(index)
                .name(name)
                .createdAt(scheduler.instant())
                .hasFinalizer(group.hasFinalizer())
                .build());
    lives.put(name, life);
    later(pace.create(), () -> schedule(life));
  }

  private void schedule(Life life) {
    Pod pod = life.pod;
    if (pod.deletedAt() != null) {
      return;
    }
    JobSetRequest request = pod.set();
    Optional<Stock.Shortage> shortage =
        pod.group().takesMachines()
            ? stock.take(request.name().zone(), request.capacity())
            : Optional.empty();
    if (shortage.isPresent()) {
      life.pod = pod.withShortage(shortage.get());
      if (pod.shortage() == null) {
        events.happened(life.pod, "FailedScaleUp");
      }
      later(pace.create(), () -> schedule(life));
      return;
    }
    life.pod = pod.withShortage(null).withNode("gke-node-" + Hashes.hex(pod.name(), 10));
    if (!request.isPullable()) {
      events.happened(life.pod, "Failed");
    } else if (!pod.group().isReplaced()) {
      life.host =
          new HostGroup(List.of(guests.boot(request.host().apply(life.pod))), scheduler, this);
    }
  }

  private void stop(Life life) {
    events.happened(life.pod, "Killing");
    if (life.host == null) {
      later(pace.delete(), () -> stopped(life));
    } else {
      life.host.shutDown(pace.notice(), () -> stopped(life));
    }
  }

  private void stopped(Life life) {
    Pod pod = life.pod;
    if (pod.stoppedAt() == null) {
      life.pod = pod.withStoppedAt(scheduler.instant());
      if (pod.node() != null && pod.group().takesMachines()) {
        stock.giveBack(pod.set().name().zone(), pod.set().capacity());
      }
      if (isCurrent(pod)) {
        replaceOrFail(life);
      }
    }
    collect();
  }

  private void replaceOrFail(Life life) {
    Pod pod = life.pod;
    String set = pod.set().name().name();
    if (pod.group().isReplaced()) {
      events.happened(pod, "Killing");
      later(
          pace.notice(),
          () -> {
            if (isCurrent(pod)) {
              addPod(pod.set(), pod.group(), pod.job(), pod.index());
              events.happened(pod, "SuccessfulCreate");
            }
            deletePod(pod.name()); // GKE clears away a lost node's pods, and their evidence.
          });
    } else {
      change(set, it -> it.withHasFailed(true));
      events.happened(pod, "PodFailurePolicy");
      podsOf(set).stream()
          .filter(peer -> peer.stoppedAt() == null)
          .forEach(peer -> deletePod(peer.name()));
    }
  }

  /** Its JobSet still wants it, and has not been suspended since it was made. */
  private boolean isCurrent(Pod pod) {
    return isActive(pod.set())
        && get(pod.set().name().name())
            .map(JobSet::resumedAt)
            .filter(pod.createdAt()::isBefore)
            .isEmpty();
  }

  private boolean isActive(JobSetRequest request) {
    return get(request.name().name())
        .filter(set -> set.request().equals(request))
        .filter(set -> !set.isDeleted() && !set.hasFailed() && !set.isSuspended())
        .isPresent();
  }

  private void collect() {
    lives
        .values()
        .removeIf(
            life ->
                life.pod.deletedAt() != null
                    && life.pod.stoppedAt() != null
                    && !life.pod.hasFinalizer());
    sets.entrySet().removeIf(set -> set.getValue().isDeleted() && podsOf(set.getKey()).isEmpty());
  }

  private void change(String name, UnaryOperator<JobSet> change) {
    sets.computeIfPresent(name, (any, set) -> change.apply(set));
  }

  private void later(Duration delay, Runnable work) {
    scheduler.afterHolding(this, delay, work);
  }
}
