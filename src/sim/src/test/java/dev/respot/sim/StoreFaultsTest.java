package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Unit;
import dev.respot.base.BadInput;
import dev.respot.checkpoint.Manifest;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.command.Command.Verb;
import dev.respot.deployment.Paths;
import dev.respot.record.Change;
import dev.respot.sim.FaultyStore.Access;
import dev.respot.sim.backend.ModelAdopted;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Objects that are damaged or gone, calls that fail for hours, and handlers that stall. */
class StoreFaultsTest {
  private static final String PRICES =
      "prices={us-central1: {spot: 1, onDemand: 4}, us-east4: {spot: 2, onDemand: 4}}";

  @AutoClose final Stage stage = new Stage();
  private final World world = stage.world;
  private final Paths paths = stage.respot.settings.paths();

  @Test
  void aLabelledVmIsStartedThoughItsFirstIndexingFailed() {
    world.loses = message -> !new String(message.data(), UTF_8).contains("\"type\"");
    Vm vm = world.createOwnVm(Stage.TASK, ModelAdopted.KEEP_ALIVE);
    stage.pass(Duration.ofMinutes(1));
    stage.before(
        Access.WRITE,
        "active/",
        () -> {
          throw new CloudFault(CloudFault.Kind.TRANSIENT, "try again");
        });
    world.preempt(Stage.TASK);
    stage.pass(Duration.ofMinutes(7));

    assertThat(world.compute.get(vm.name()).orElseThrow().status()).isEqualTo(Vm.Status.RUNNING);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void newsThatCannotBeReadStopsNoRecovery(boolean isDamaged) {
    stage.submit(PRICES);
    stage.running(1);
    if (isDamaged) {
      world.put(paths.zoneStats("a2-highgpu-1g").resolve("0"), new byte[] {'{'}, Map.of());
    } else {
      stage.fail(Access.LIST, "news/", CloudFault.Kind.TRANSIENT);
    }
    stage.preempt(1);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void aCommandThatWasAppliedIsNeverAnsweredAsRefused() {
    stage.before(
        Access.WRITE,
        "active/",
        () -> {
          throw new BadInput("something after the save");
        });
    world.toleratesDamage = true;

    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of()).refusal()).isNull();
  }

  @Test
  void newsThatCannotBeWrittenHoldsUpNothing() {
    stage.fail(Access.WRITE, "news/", CloudFault.Kind.DENIED);
    stage.submit();

    stage.until(() -> stage.record().isSettled());
    assertThat(published()).isEqualTo(stage.history().changes());
  }

  @Test
  void whileTheTopicIsDeniedTheRecordStaysSmallAndAfterwardsEveryChangeIsPublished() {
    world.deniesChangesTopic = true;
    int[] writes = {0};
    world.beforeStoreCall = (access, uri) -> writes[0] += access == Access.WRITE ? 1 : 0;
    stage.submit("env.STEPS=60", "policy.capacity=spot");
    for (int attempt = 1; attempt <= 20; attempt++) {
      stage.untilStep(2L * attempt);
      stage.preempt(attempt);
    }
    stage.until(() -> stage.record().state() == TaskState.SUCCEEDED);

    assertThat(world.buckets.stat(paths.record(Stage.TASK)).orElseThrow().size()).isLessThan(8000);
    assertThat(writes[0]).isLessThan(800);
    world.deniesChangesTopic = false;
    stage.until(
        () -> stage.record().isSettled() && world.buckets.listAll(paths.unpublished()).isEmpty());
    assertThat(published()).isEqualTo(stage.history().changes());
  }

  @ParameterizedTest
  @CsvSource({"LIST, gs://runs/", "WRITE, tasks/", "DELETE, gs://runs/"})
  void aStalledHandlerDeletesNothingThatALaterResumeKeeps(Access access, String where) {
    stage.submit("env.STEPS=30", "env.KEEP=one", "checkpoints.keep=1");
    stage.untilStep(2);
    Runnable meanwhile =
        () -> {
          stage.send(Verb.PAUSE);
          stage.rest();
          stage.ask(Verb.RESUME, Stage.TASK, List.of("env.STEPS=30"));
          stage.untilStep(20);
        };
    stage.before(access, where, meanwhile);

    stage.until(() -> stage.record().state() == TaskState.SUCCEEDED);
    assertThat(world.ledger.saves(Stage.ROOT)).contains(10L, 11L, 12L, 19L, 20L, 30L);
  }

  @Test
  void theManifestIsThatOfTheHandlerWhoseSaveWon() {
    stage.submit();
    Unit unit = stage.running(1).get(0);
    Instant lostAt = world.time.instant();
    world.compute.stopSilently(VmName.of(unit));
    world.beforeStoreCall =
        (access, uri) -> {
          if (access == Access.WRITE && uri.name().startsWith("manifests/")) {
            stage.before(
                Access.WRITE,
                "tasks/",
                () -> {
                  world.announce(Stage.entry(unit, Reason.PREEMPTED, lostAt));
                  stage.pass(Duration.ofSeconds(3));
                });
          }
        };
    stage.rest();

    Reason saved =
        stage.history().changes().stream()
            .filter(change -> change.attempt() != null)
            .findFirst()
            .orElseThrow()
            .attempt()
            .end()
            .reason();
    assertThat(saved).isEqualTo(Reason.PREEMPTED);
    assertThat(
            new DocumentStore(world.buckets)
                .get(paths.manifest(stage.record().id(), 1), Manifest.class))
        .map(Manifest::reason)
        .contains(saved);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void deletedOrdersEndTheAttemptAsAFault(int machines) {
    stage.submit("vm.count=" + machines);
    stage.untilStep(1);
    world.orders.delete(paths.orders(stage.record().id()));

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(Reason.UNKNOWN, Reason.SUCCEEDED);
    assertThat(stage.attempts().get(0).end().evidence())
        .contains("its instructions in the bucket had been deleted");
  }

  @Test
  void aCancelledTaskLosesItsMachineThoughItsReportsCannotBeRead() {
    stage.submit("env.STEPS=99");
    stage.running(1);
    stage.fail(Access.LIST, "reports/", CloudFault.Kind.TRANSIENT);
    stage.send(Verb.CANCEL);

    stage.pass(Duration.ofMinutes(8));
    assertThat(world.units()).isEmpty();
  }

  @Test
  void anAttemptWhoseCheckpointsCannotBeListedIsCreditedWithWhatWasSeenBefore() {
    stage.submit("env.STEPS=40", "policy.maxPreemptionsWithoutProgress=1");
    stage.untilStep(20);
    stage.fail(Access.LIST, "gs://runs/", CloudFault.Kind.TRANSIENT);
    stage.preempt(1);

    stage.pass(Duration.ofMinutes(30));
    assertThat(stage.record().state()).isEqualTo(TaskState.WAITING);
  }

  @ParameterizedTest
  @CsvSource({
    "LIST, gs://runs/, TRANSIENT",
    "LIST, logs/, TRANSIENT",
    "WRITE, manifests/, TRANSIENT",
    "WRITE, manifests/, DENIED"
  })
  void aCancelledTaskLosesItsMachineAndEndsThoughNoManifestCanBeMade(
      Access access, String where, CloudFault.Kind kind) {
    stage.submit("env.STEPS=99");
    stage.running(1);
    stage.fail(access, where, kind);
    stage.send(Verb.CANCEL);

    stage.pass(Duration.ofMinutes(8));
    assertThat(world.units()).isEmpty();
    stage.pass(Duration.ofMinutes(15));
    assertThat(stage.record().state()).isEqualTo(TaskState.CANCELLED);
  }

  @Test
  void aTaskWaitsWithoutMachinesUntilItsCheckpointsCanBeListedAgain() {
    stage.submit();
    stage.untilStep(2);
    stage.fail(Access.LIST, "gs://runs/", CloudFault.Kind.TRANSIENT);
    stage.preempt(1);

    stage.pass(Duration.ofMinutes(25));
    int requested = stage.record().serial();
    stage.pass(Duration.ofHours(3));
    assertThat(world.units()).isEmpty();
    assertThat(stage.record().serial()).isEqualTo(requested);
    assertThat(stage.record().note()).contains("cannot be read");

    world.beforeStoreCall = (access, uri) -> {};
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.resumeSteps()).containsExactly(0L, 2L);
  }

  private List<Change> published() {
    return List.copyOf(stage.respot.messages.changes.get(stage.record().id()).values());
  }
}
