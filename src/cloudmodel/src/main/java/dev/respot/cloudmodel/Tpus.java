package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Cloud TPU's queued resources. A stockout is silent queueing, and a resource holds its quota and
 * its name in every state until it is deleted.
 */
public final class Tpus {
  /** Cloud TPU's names for the states that the model has. */
  public enum State {
    WAITING_FOR_RESOURCES,
    PROVISIONING,
    ACTIVE,
    SUSPENDING,
    SUSPENDED,
    FAILED,
    DELETING
  }

  /** What the preemption of one slice does. No source says, so the model can do either. */
  public enum SliceLoss {
    SUSPENDS_THE_WHOLE,
    LEAVES_THE_NODE_PREEMPTED
  }

  /**
   * What was asked for.
   *
   * @param body the create request, for a front end that wants to give it back
   */
  public record Request(
      VmName name,
      Capacity capacity,
      int slices,
      int hostsPerSlice,
      Duration validFor,
      Map<String, String> labels,
      String script,
      @Nullable Object body) {
    public String nodeName(int slice) {
      return slices == 1 ? name.name() : name.name() + "-" + slice;
    }
  }

  /**
   * A queued resource at one moment.
   *
   * @param preempted the slices whose nodes show as preempted
   */
  public record Resource(Request request, State state, Set<Integer> preempted) {}

  /** Hears that something happened to a node, or to a whole resource when the slice is -1. */
  public interface AuditLog {
    void logged(Request request, int slice, String method);
  }

  private static final class Life {
    final Request request;
    final Instant expiresAt;
    final List<HostGroup> slices = new ArrayList<>();
    final Set<Integer> preempted = new TreeSet<>();
    State state = State.WAITING_FOR_RESOURCES;
    boolean holdsCapacity;

    Life(Request request, Instant expiresAt) {
      this.request = request;
      this.expiresAt = expiresAt;
    }
  }

  private final Scheduler scheduler;
  private final Stock stock;
  private final Guest.Factory guests;
  private final Pace pace;
  private final AuditLog auditLog;
  private final Map<VmName, Life> lives = new LinkedHashMap<>();
  private SliceLoss sliceLoss = SliceLoss.SUSPENDS_THE_WHOLE;

  public Tpus(
      Scheduler scheduler, Stock stock, Guest.Factory guests, Pace pace, AuditLog auditLog) {
    this.scheduler = scheduler;
    this.stock = stock;
    this.guests = guests;
    this.pace = pace;
    this.auditLog = auditLog;
  }

  public synchronized void setSliceLoss(SliceLoss sliceLoss) {
    this.sliceLoss = sliceLoss;
  }

  public synchronized Optional<Resource> get(VmName name) {
    return Optional.ofNullable(lives.get(name))
        .map(life -> new Resource(life.request, life.state, Set.copyOf(life.preempted)));
  }

  public synchronized List<Resource> all() {
    return lives.keySet().stream().map(name -> get(name).orElseThrow()).toList();
  }

  public synchronized void create(Request request) {
    if (lives.containsKey(request.name())) {
      throw Denial.alreadyExists(request.name().name());
    } else if (!stock.takeQuota(request.name().zone(), request.slices())) {
      throw new Denial(
          429,
          "quotaExceeded",
          "The TPU quota of region " + request.name().zone().region() + " is used up");
    }
    Life life = new Life(request, scheduler.instant().plus(request.validFor()));
    lives.put(request.name(), life);
    allocate(life);
  }

  /** With force, which takes its nodes too. */
  public synchronized void delete(VmName name) {
    Life life = lives.get(name);
    if (life == null) {
      throw Denial.notFound(name.name());
    } else if (life.state == State.PROVISIONING || life.state == State.SUSPENDING) {
      throw Denial.invalid("A queued resource cannot be deleted while it is " + life.state);
    } else if (life.state != State.DELETING) {
      life.state = State.DELETING;
      whenAllDown(life, () -> scheduler.afterHolding(this, pace.delete(), () -> remove(life)));
    }
  }

  /** Returns whether the slice was running. */
  public synchronized boolean preempt(VmName name, int slice) {
    Life life = lives.get(name);
    if (life == null
        || life.state != State.ACTIVE
        || slice >= life.slices.size()
        || life.slices.get(slice).isDown()) {
      return false;
    }
    HostGroup hosts = life.slices.get(slice);
    // A TPU gets no notice in its metadata, so the cloud's word comes only once it is down.
    hosts.shutDown(pace.notice(), () -> lost(life, slice));
    return true;
  }

  public synchronized void powerOffAll() {
    List.copyOf(lives.values()).forEach(life -> life.slices.forEach(HostGroup::powerOff));
  }

  private void lost(Life life, int slice) {
    life.preempted.add(slice);
    if (life.state == State.ACTIVE && sliceLoss == SliceLoss.SUSPENDS_THE_WHOLE) {
      life.state = State.SUSPENDING;
      whenAllDown(
          life,
          () -> {
            life.state = State.SUSPENDED;
            returnCapacity(life);
          });
    }
    auditLog.logged(life.request, slice, "tpu.nodes.terminate");
  }

  private void allocate(Life life) {
    Request request = life.request;
    Instant queuedAt = life.expiresAt.minus(request.validFor());
    if (life.state != State.WAITING_FOR_RESOURCES) {
      return;
    } else if (!scheduler.instant().isBefore(queuedAt.plus(stock.queueTime()))
        && stock.takeCapacity(request.name().zone(), request.capacity(), request.slices())) {
      life.holdsCapacity = true;
      life.state = State.PROVISIONING;
      scheduler.afterHolding(this, pace.create(), () -> boot(life));
    } else if (scheduler.instant().isBefore(life.expiresAt)) {
      scheduler.afterHolding(this, pace.create(), () -> allocate(life));
    } else {
      life.state = State.FAILED;
    }
  }

  private void boot(Life life) {
    Request request = life.request;
    life.state = State.ACTIVE;
    for (int slice = 0; slice < request.slices(); slice++) {
      List<Guest> hosts = new ArrayList<>();
      for (int host = 0; host < request.hostsPerSlice(); host++) {
        String node = request.nodeName(slice);
        Map<String, String> attributes =
            Map.of("instance-id", node, "agent-worker-number", Integer.toString(host));
        String id = Long.toString(scheduler.millis()) + slice + host;
        hosts.add(
            guests.boot(
                new Guest.Host(
                    node + "-w-" + host, id, request.script(), attributes, Map.of(), () -> {})));
      }
      life.slices.add(new HostGroup(hosts, scheduler, this));
    }
    auditLog.logged(request, -1, "google.cloud.tpu.v2.Tpu.CreateQueuedResource");
  }

  private void whenAllDown(Life life, Runnable then) {
    AtomicInteger left = new AtomicInteger(life.slices.size() + 1);
    Runnable one =
        () -> {
          if (left.decrementAndGet() == 0) {
            then.run();
          }
        };
    life.slices.forEach(hosts -> hosts.shutDown(pace.notice(), one));
    one.run();
  }

  private void remove(Life life) {
    lives.remove(life.request.name());
    returnCapacity(life);
    stock.returnQuota(life.request.name().zone(), life.request.slices());
  }

  private void returnCapacity(Life life) {
    if (life.holdsCapacity) {
      life.holdsCapacity = false;
      stock.returnCapacity(
          life.request.name().zone(), life.request.capacity(), life.request.slices());
    }
  }
}
