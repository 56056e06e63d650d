package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What goes wrong with zones and machines, at random. */
final class MachineTrouble {
  private static final Duration LONGEST_OUTAGE = Duration.ofHours(3);

  private final World world;
  private final SeededRandom random;
  private boolean hadOutage;

  MachineTrouble(World world) {
    this.world = world;
    random = world.random;
  }

  void strike() {
    if (!hadOutage && random.fires(Fault.BACKEND_OUTAGE)) {
      beginOutage();
    }
    world.stock.setAvailable(
        random.pick(World.ZONES),
        random.pick(List.of(Capacity.SPOT, Capacity.SPOT, Capacity.ON_DEMAND)),
        !random.fires(Fault.STOCKOUT));
    if (!world.units().isEmpty() && random.fires(Fault.PREEMPTION)) {
      world.preempt(random.pick(world.units()));
    }
    List<VmName> running =
        world.compute.all().stream()
            .filter(vm -> vm.status() == Vm.Status.RUNNING)
            .map(Vm::name)
            .toList();
    if (!running.isEmpty()) {
      troubleVm(random.pick(running));
    }
    List<Pod> pods = world.jobSets.pods().stream().filter(Pod::isHealthy).toList();
    if (!pods.isEmpty()) {
      troublePod(random.pick(pods));
    }
    if (!world.agents.isEmpty() && random.fires(Fault.AGENT_HANGS)) {
      ModelAgent agent = random.pick(world.agents);
      world.happened(agent.unit(), Reason.STALLED);
      agent.hang();
    }
  }

  /** Either every call to the backends fails, or only the looks do. The machines go on. */
  private void beginOutage() {
    hadOutage = true;
    boolean takesChanges = random.random.nextBoolean();
    Duration length = random.upTo(LONGEST_OUTAGE);
    world.trace("the backends fail for " + length + (takesChanges ? ", but take changes" : ""));
    world.maxIdle = world.maxIdle.plus(length);
    world.unwatched = world.unwatched.plus(length);
    world.beforeBackendCall =
        call -> {
          if (call == FaultyBackend.Call.LOOK || !takesChanges) {
            throw new CloudFault(CloudFault.Kind.TRANSIENT, "the API is out");
          }
        };
    world.time.after(
        length,
        () -> {
          world.trace("the backends answer again");
          world.beforeBackendCall = call -> {};
        });
    world.time.after(
        Watchdog.PATIENCE,
        () -> {
          if (length.compareTo(Watchdog.PATIENCE) > 0) {
            Watchdog.checkOutageIsReported(world);
          }
        });
  }

  private void troubleVm(VmName vm) {
    if (random.fires(Fault.HOST_ERROR)) {
      world.happened(vm.name(), Reason.HOST_ERROR);
      world.compute.end(vm, Compute.SystemEnd.HOST_ERROR);
    } else if (random.fires(Fault.SILENT_STOP)) {
      world.happened(vm.name(), Reason.UNKNOWN);
      world.compute.stopSilently(vm);
    } else if (random.fires(Fault.REBOOT)) {
      world.happened(vm.name(), Reason.GUEST_SHUTDOWN);
      world.compute.reset(vm, "user");
    } else if (random.fires(Fault.STOPPED_BY_A_PERSON)) {
      world.happened(vm.name(), Reason.STOPPED);
      world.compute.stop(vm, "user");
    }
  }

  private void troublePod(Pod pod) {
    String set = pod.set().name().name();
    if (random.fires(Fault.POD_DISRUPTED)) {
      world.disrupt(
          pod,
          random.pick(
              List.of(Pod.Trouble.NODE_GONE, Pod.Trouble.DRAIN, Pod.Trouble.HIGHER_PRIORITY)));
    } else if (random.fires(Fault.SUSPENDED_BY_KUEUE)) {
      world.happened(set, Reason.PREEMPTED);
      world.jobSets.suspend(set);
      world.time.after(random.seconds(1, 60), () -> world.jobSets.resume(set));
    } else if (random.fires(Fault.POD_OR_JOBSET_DELETED)) {
      world.happened(set, Reason.DELETED);
      if (random.random.nextBoolean()) {
        world.jobSets.deletePod(pod.name());
      } else {
        world.jobSets.delete(set, false);
      }
    }
  }

  /** Every zone has capacity and quota again. */
  void end() {
    world.trace("the faults stop");
    World.ZONES.forEach(
        zone ->
            Stream.of(Capacity.values())
                .forEach(capacity -> world.stock.setAvailable(zone, capacity, true)));
    world.stock.setQuota(Integer.MAX_VALUE);
  }
}
