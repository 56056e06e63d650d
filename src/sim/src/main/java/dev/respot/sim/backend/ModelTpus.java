package dev.respot.sim.backend;

import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.Tpus;
import dev.respot.cloudmodel.VmName;
import dev.respot.deployment.Deployment;
import dev.respot.machine.TpuSpec;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Queued resources, with two hosts to a slice. */
public final class ModelTpus extends ModelBackend<TpuSpec> {
  private static final int HOSTS = 2;

  private final Tpus tpus;
  private final InstantSource clock;

  public ModelTpus(Tpus tpus, InstantSource clock, Deployment deployment) {
    super(deployment, TpuSpec.BACKEND, TpuSpec.class);
    this.tpus = tpus;
    this.clock = clock;
  }

  @Override
  public Shape shape(TpuSpec spec) {
    return new Shape(spec.units(), true, null, null);
  }

  @Override
  public List<Map<String, String>> variables(TpuSpec spec, List<Unit> all, Unit unit) {
    return Collections.nCopies(spec.slicesPerUnit(), Map.of());
  }

  @Override
  UnitStatus observe(Unit unit) {
    Tpus.Resource resource = tpus.get(VmName.of(unit)).orElse(null);
    if (resource == null) {
      return UnitStatus.of(Presence.ABSENT);
    }
    Termination preempted =
        Termination.of(Reason.PREEMPTED, clock.instant(), "suspended").withUntimed(true);
    return switch (resource.state()) {
      case WAITING_FOR_RESOURCES, PROVISIONING ->
          UnitStatus.of(unit.addresses().isEmpty() ? Presence.PENDING : Presence.STOPPING)
              .withGranted(resource.state() == Tpus.State.PROVISIONING);
      case ACTIVE -> active(resource, preempted);
      case SUSPENDING -> UnitStatus.of(Presence.STOPPING).withEnd(preempted);
      case SUSPENDED -> UnitStatus.of(Presence.STOPPED).withEnd(preempted);
      case FAILED ->
          UnitStatus.of(Presence.STOPPED)
              .withRefusal(unit.addresses().isEmpty() ? refusal(Stock.Shortage.CAPACITY) : null);
      case DELETING -> UnitStatus.of(Presence.STOPPING);
    };
  }

  private static UnitStatus active(Tpus.Resource resource, Termination preempted) {
    int hosts = resource.request().slices() * HOSTS;
    Set<Integer> down =
        IntStream.range(0, hosts)
            .filter(host -> resource.preempted().contains(host / HOSTS))
            .boxed()
            .collect(Collectors.toSet());
    return down.isEmpty()
        ? UnitStatus.of(Presence.UP).withAddresses(Collections.nCopies(hosts, "127.0.0.1"))
        : UnitStatus.of(down.size() == hosts ? Presence.STOPPED : Presence.STOPPING)
            .withDownHosts(down)
            .withEnd(preempted);
  }

  @Override
  public Outcome ensure(TpuSpec spec, Unit unit, Boot boot) {
    return answer(
        () ->
            tpus.create(
                new Tpus.Request(
                    VmName.of(unit),
                    unit.capacity(),
                    spec.slicesPerUnit(),
                    HOSTS,
                    boot.launchLimit(),
                    labels(),
                    script(unit, boot),
                    null)));
  }

  @Override
  public Outcome release(Unit unit) {
    return answer(() -> tpus.delete(VmName.of(unit)));
  }

  @Override
  List<Unit> owned() {
    return tpus.all().stream()
        .map(Tpus.Resource::request)
        .filter(request -> owns(request.labels()))
        .map(request -> listed(request.name()))
        .toList();
  }
}
