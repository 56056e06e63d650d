package dev.respot.benchmark;

import static java.util.Comparator.comparing;

import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Guest;
import dev.respot.cloudmodel.Scheduler;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/**
 * A model of a controller that polls every 15 s and recovers 24 tasks at a time, each until its new
 * machine is up. It drives the local cloud's Compute on a virtual clock, so its calls take no time.
 */
final class PollingController implements Scheduler, Guest {
  private static final Duration POLL = Duration.ofSeconds(15);
  private static final int AT_A_TIME = 24;

  private record Due(Instant at, Runnable work) {}

  private Instant now = Instant.EPOCH;
  private final Queue<Due> agenda = new PriorityQueue<>(comparing(Due::at));
  private final Compute compute =
      new Compute(this, new Stock(), host -> booted(), Fleet.SLOW, operation -> {});
  private final Set<VmName> watched = new LinkedHashSet<>();
  private final Queue<VmName> lost = new ArrayDeque<>();
  private int requested;
  private int up;

  /** How long until every task has a new machine, if they are preempted just before a poll. */
  static Duration recover(int tasks) {
    PollingController controller = new PollingController();
    for (int task = 0; task < tasks; task++) {
      controller.watched.add(controller.create());
    }
    controller.runUntilUp(tasks);
    Instant start = controller.now;
    controller.watched.forEach(vm -> controller.compute.end(vm, Compute.SystemEnd.PREEMPTED));
    controller.poll();
    controller.runUntilUp(2 * tasks);
    return Duration.between(start, controller.now);
  }

  private void runUntilUp(int machines) {
    while (up < machines) {
      Due due = agenda.remove();
      now = due.at();
      due.work().run();
    }
  }

  private void poll() {
    for (VmName name : List.copyOf(watched)) {
      if (compute.get(name).filter(vm -> vm.status() == Vm.Status.RUNNING).isEmpty()) {
        watched.remove(name);
        lost.add(name);
      }
    }
    fillSlots();
    after(POLL, this::poll);
  }

  private void fillSlots() {
    while (requested - up < AT_A_TIME && lost.poll() != null) {
      create();
    }
  }

  private VmName create() {
    VmName name = new VmName("polled", new Zone("us-central1-a"), "vm-" + ++requested);
    compute.insert(Vm.wanted(name, Capacity.SPOT, Map.of(), Map.of()), "controller", "");
    return name;
  }

  private Guest booted() {
    up++;
    fillSlots();
    return this;
  }

  @Override
  public Instant instant() {
    return now;
  }

  @Override
  public void after(Duration delay, Runnable work) {
    agenda.add(new Due(now.plus(delay), work));
  }

  @Override
  public void notice() {}

  @Override
  public void shutDown(Runnable halted) {
    after(Fleet.SAVING, halted);
  }

  @Override
  public void powerOff() {}
}
