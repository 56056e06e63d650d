package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.respot.backend.Backends;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloud.CloudFault;
import dev.respot.cloudmodel.BatchJobs;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Pace;
import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.wiring.GoogleCloud;
import dev.respot.localcloud.Access;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.machine.AdoptedSpec;
import dev.respot.machine.BatchSpec;
import dev.respot.machine.Capacity;
import dev.respot.machine.GkeSpec;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Network;
import dev.respot.machine.TpuSpec;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.sim.backend.ModelAdopted;
import dev.respot.sim.backend.ModelBatch;
import dev.respot.sim.backend.ModelGke;
import dev.respot.sim.backend.ModelTpus;
import dev.respot.sim.backend.ModelVms;
import dev.respot.task.TaskId;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the decisions rely on, checked on every simulated backend and on every real adapter. */
class BackendContractTest {
  private static final Deployment DEPLOYMENT = LocalCloud.DEPLOYMENT;
  private static final TaskId TASK = new TaskId("contract", "abcdef");
  private static final Zone ZONE = new Zone("us-central1-a");
  private static final Zone SOLD_OUT = new Zone("us-central1-b");
  private static final AtomicInteger SERIAL = new AtomicInteger();
  private static final List<MachineSpec> SPECS =
      List.of(
          new VmSpec(Hardware.of("e2-small"), 1, Network.DEFAULT, null, false),
          new TpuSpec("v4-16", "r", 2, false, Network.DEFAULT, null),
          new BatchSpec(Hardware.of("e2-small"), Network.DEFAULT, null),
          GkeSpec.of("cluster", "e2-small", 2, "image"));

  @TempDir static Path folder;
  static LocalCloud cloud;

  @BeforeAll
  static void start() throws IOException {
    Pace pace = new Pace(Duration.ofMillis(40), Duration.ofMillis(40), Duration.ofMillis(20));
    cloud =
        new LocalCloud(
            folder,
            LocalOptions.DEFAULT
                .withGuests(host -> new StubGuest(Runnable::run))
                .withPace(pace)
                .withSweepEvery(null));
    cloud.open((topic, message) -> {});
    cloud.stock().setAvailable(SOLD_OUT, Capacity.SPOT, false);
  }

  @AfterAll
  static void stop() throws IOException {
    cloud.close();
  }

  private static Backends backends(boolean real, Deployment deployment) {
    if (real) {
      Connection connection =
          Connection.toLocalCloud(cloud.endpoint(), cloud.access().token(Access.Caller.FUNCTION));
      return GoogleCloud.ports(connection, deployment, "", (severity, event, message, fields) -> {})
          .backends();
    }
    return new Backends(
        List.of(
            new ModelVms(cloud.compute(), deployment),
            new ModelTpus(cloud.tpus(), InstantSource.system(), deployment),
            new ModelBatch(cloud.batch(), deployment),
            new ModelGke(cloud.jobSets(), deployment),
            new ModelAdopted(cloud.compute(), deployment)));
  }

  static Stream<Arguments> creators() {
    return Stream.of(false, true)
        .flatMap(real -> SPECS.stream().map(spec -> Arguments.of(real, spec)));
  }

  /** One unit on one backend. */
  private record Subject(Backends backends, MachineSpec spec, Unit unit) {
    static Subject of(boolean real, MachineSpec spec, Zone zone) {
      String name =
          spec instanceof AdoptedSpec vm
              ? vm.name()
              : new UnitName(TASK, DEPLOYMENT.id(), SERIAL.incrementAndGet()).toString();
      Unit unit =
          Unit.requested(
              spec.backend(),
              DEPLOYMENT.project(),
              new Placement(zone, Capacity.SPOT, "", null),
              name,
              0,
              Instant.now());
      Backends backends = BackendContractTest.backends(real, DEPLOYMENT);
      Shape shape = backends.of(spec).shape();
      return new Subject(
          backends, spec, unit.withBorrowed(shape.borrowed() != null).withCluster(shape.cluster()));
    }

    Outcome ensure() {
      return backends.of(spec).ensure(unit, StubGuest.boot(TASK, Map.of()));
    }

    UnitStatus look() {
      return backends.observe(List.of(unit)).get(unit.name());
    }

    UnitStatus until(Predicate<UnitStatus> condition) {
      return await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(10))
          .atMost(Rig.PATIENCE)
          .until(this::look, condition);
    }

    Subject up() {
      assertThat(ensure()).isEqualTo(Outcome.ACCEPTED);
      UnitStatus up = until(seen -> seen.is(Presence.UP));
      return new Subject(
          backends, spec, unit.withSettled(true).withMachineId(up.machineId()).withHostsOf(up));
    }

    void preempt() {
      VmName name = VmName.of(unit);
      assertThat(
              cloud.compute().end(name, Compute.SystemEnd.PREEMPTED)
                  || cloud.tpus().preempt(name, 0)
                  || cloud.batch().end(unit.name(), BatchJobs.PREEMPTED)
                  || cloud.jobSets().podsOf(unit.name()).stream()
                      .anyMatch(
                          pod -> cloud.jobSets().disrupt(pod.name(), Pod.Trouble.NODE_SHUTDOWN)))
          .isTrue();
    }

    Outcome release() {
      return backends.named(spec.backend()).release(unit);
    }

    long timesListedBy(Backends lister) {
      List<Unit> listed = new ArrayList<>();
      lister.named(spec.backend()).listOwned(unit.project(), listed::add);
      return listed.stream().filter(each -> each.name().equals(unit.name())).count();
    }
  }

  @ParameterizedTest
  @MethodSource("creators")
  void aUnitIsMadeOnceListedForItsOwnerAloneAndReleasedUntilItIsGone(
      boolean real, MachineSpec spec) {
    Subject asked = Subject.of(real, spec, ZONE);
    assertThat(asked.look()).isEqualTo(UnitStatus.of(Presence.ABSENT));
    asked.ensure();
    assertThat(asked.look().showsRequest()).isTrue();
    Subject up = asked.up();

    assertThat(up.timesListedBy(up.backends())).isEqualTo(1);
    assertThat(up.timesListedBy(backends(real, new Deployment(DEPLOYMENT.project(), "another"))))
        .isZero();
    assertThat(up.release()).isEqualTo(Outcome.ACCEPTED);
    up.until(seen -> seen.is(Presence.ABSENT));
    assertThat(up.release()).isEqualTo(Outcome.ACCEPTED);
  }

  @ParameterizedTest
  @MethodSource("creators")
  void aPreemptionIsSeenWithItsEvidence(boolean real, MachineSpec spec) {
    Subject up = Subject.of(real, spec, ZONE).up();
    up.preempt();

    assertThat(up.until(seen -> seen.isDown() && seen.end() != null).end().reason())
        .isEqualTo(Reason.PREEMPTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aVmThatIsAlreadySaidToHaveEndedStillShowsTheTruthAndItsFirstCause(boolean real) {
    Subject up = Subject.of(real, SPECS.get(0), ZONE).up();
    Termination hint = Termination.of(Reason.DELETED, Instant.MAX, "a later end");
    Subject hinted = new Subject(up.backends(), up.spec(), up.unit().withCause(hint));
    assertThat(hinted.look().presence()).isEqualTo(Presence.UP);

    up.preempt();

    // It runs on through the advance notice.
    assertThat(hinted.until(seen -> !seen.is(Presence.UP)).end().reason())
        .isEqualTo(Reason.PREEMPTED);
  }

  @ParameterizedTest
  @MethodSource("creators")
  void aStockoutIsARefusalAndNeverALoss(boolean real, MachineSpec spec) {
    Subject asked = Subject.of(real, spec, SOLD_OUT);
    asked.ensure();

    UnitStatus answer = asked.until(seen -> seen.refusal() != null || !seen.is(Presence.PENDING));
    assertThat(answer.refusal())
        .isNotNull()
        .extracting(Refusal::reason)
        .isEqualTo(Reason.NO_CAPACITY);
  }

  /** Only the real adapters: the simulation puts its own faults around a simulated backend. */
  @ParameterizedTest
  @FieldSource("SPECS")
  void aCloudThatDoesNotAnswerSaysNothingOfAUnit(MachineSpec spec) {
    Subject up = Subject.of(true, spec, ZONE).up();
    cloud
        .traffic()
        .beforeHandling(
            request -> {
              throw new Denial(403, "rateLimitExceeded", "slow down");
            });
    try {
      assertThat(up.look()).isEqualTo(UnitStatus.unobservable("slow down"));
      assertThat(List.of(up.ensure(), up.release())).allMatch(Outcome.Unknown.class::isInstance);
      assertThatThrownBy(() -> up.timesListedBy(up.backends())).isInstanceOf(CloudFault.class);
    } finally {
      cloud.traffic().beforeHandling(request -> {});
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBorrowedVmIsStartedAgainAndNeverRemoved(boolean real) {
    AdoptedSpec spec = new AdoptedSpec("own-" + real, false);
    VmName name = new VmName(DEPLOYMENT.project(), ZONE, spec.name());
    cloud
        .compute()
        .insert(
            Vm.wanted(name, Capacity.SPOT, Map.of(), Map.of()).withDeletesItself(false),
            "user",
            "");
    Subject first = Subject.of(real, spec, ZONE).up();
    first.preempt();
    assertThat(first.until(UnitStatus::isDown).end().reason()).isEqualTo(Reason.PREEMPTED);

    Subject second = Subject.of(real, spec, ZONE);
    assertThat(second.look().showsRequest()).isFalse();
    assertThat(second.up().release()).isEqualTo(Outcome.ACCEPTED);
    assertThat(second.look().presence()).isEqualTo(Presence.UP);
    assertThat(second.timesListedBy(second.backends())).isZero();
  }
}
