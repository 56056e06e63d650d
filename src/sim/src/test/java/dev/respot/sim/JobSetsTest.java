package dev.respot.sim;

import static dev.respot.termination.Reason.COMMAND_FAILED;
import static dev.respot.termination.Reason.DELETED;
import static dev.respot.termination.Reason.OUT_OF_MEMORY;
import static dev.respot.termination.Reason.PREEMPTED;
import static dev.respot.termination.Reason.SUCCEEDED;
import static dev.respot.termination.Reason.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.Pod.Trouble;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Budgets;
import dev.respot.record.Change;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tasks on GKE, where Kubernetes ends and replaces pods by itself. */
class JobSetsTest {
  private static final String PODS = "gke={cluster: c, machineType: e2-standard-2, count: 3}";
  private static final String PATHWAYS =
      "gke={cluster: c, machineType: ct6e-standard-4t, topology: 4x4, count: 2, pathways: true}";

  @AutoClose final Stage stage = new Stage();
  final World world = stage.world;

  private void submit(String... overrides) {
    stage.submit(
        Stream.concat(Stream.of("vm=", "image=i"), Stream.of(overrides)).toArray(String[]::new));
  }

  /** Of a trainer or a worker, and never a head. */
  private Pod lastPod(int attempt) {
    List<Pod> pods =
        world.jobSets.podsOf(stage.running(attempt).get(0).name()).stream()
            .filter(Pod::isHealthy)
            .toList();
    return pods.get(pods.size() - 1);
  }

  private void loseSliceAndAwaitItsReturn() {
    long before = times(Change.Kind.UNIT_REPLACED);
    world.disrupt(lastPod(1), Trouble.NODE_SHUTDOWN);
    stage.until(() -> times(Change.Kind.UNIT_REPLACED) > before);
  }

  /** Messages are still being lost when it returns. */
  private void loseSliceWhileNoFunctionLooks() {
    submit(PATHWAYS, "policy.elastic=true");
    Pod worker = lastPod(1);
    world.loses = message -> true;
    world.disrupt(worker, Trouble.NODE_SHUTDOWN);
    stage.pass(Duration.ofMinutes(3));
  }

  private long times(Change.Kind kind) {
    return stage.kinds().stream().filter(kind::equals).count();
  }

  @ParameterizedTest
  @CsvSource({
    "NODE_SHUTDOWN, PREEMPTED, 1, 0",
    "HIGHER_PRIORITY, PREEMPTED, 1, 0",
    "DRAIN, MAINTENANCE, 0, 1",
    "NODE_GONE, UNKNOWN, 0, 1"
  })
  void aLostPodIsChargedToItsOwnBudgetAndNeverToItsPeers(
      Trouble trouble, Reason reason, int preemptions, int faults) {
    submit(PODS);
    world.disrupt(lastPod(1), trouble);
    stage.running(2);

    assertThat(stage.record().budgets())
        .extracting(Budgets::preemptions, Budgets::faults, Budgets::failures)
        .containsExactly(preemptions, faults, 0);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(reason, SUCCEEDED);
  }

  @Test
  void aPodThatIsKilledForMemoryIsFollowedByLargerOnes() {
    submit(PODS, "gke.largerMachineTypes=[e2-standard-4]");
    world.disrupt(lastPod(1), Trouble.OUT_OF_MEMORY);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(OUT_OF_MEMORY, SUCCEEDED);
    assertThat(stage.attempts().get(1).machine()).startsWith("3 x e2-standard-4");
  }

  @Test
  void aPersonsDeletePausesTheTask() {
    submit(PODS);
    world.jobSets.deletePod(lastPod(1).name());

    assertThat(stage.rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.reasons()).containsExactly(DELETED);
  }

  @Test
  void podsThatKueueLetsBackInBeforeRespotLooksNeverTrain() {
    submit(PODS);
    String set = stage.running(1).get(0).name();
    world.loses = message -> true;
    world.jobSets.suspend(set);
    stage.pass(Duration.ofSeconds(2));
    world.jobSets.resume(set);
    stage.pass(Duration.ofMinutes(5));

    assertThat(world.jobSets.podsOf(set)).filteredOn(Pod::isHealthy).hasSize(3);
    assertThat(world.ledger.saves(Stage.ROOT)).isEmpty();
    world.loses = message -> false;
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
  }

  @Test
  void anElasticJobOutlivesItsSlicesAndCountsEachLossOnce() {
    submit(PATHWAYS, "policy.elastic=true", "env.PEERS=wait");
    loseSliceAndAwaitItsReturn();
    loseSliceAndAwaitItsReturn();

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(SUCCEEDED);
    assertThat(times(Change.Kind.UNIT_LOST)).isEqualTo(2);
    assertThat(stage.record().budgets().preemptions()).isEqualTo(2);
  }

  @Test
  void aSliceThatStaysAwayEndsTheAttemptAtTheWaitLimit() {
    submit(PATHWAYS, "policy.elastic.waitLimit=4m", "env.PEERS=wait", "env.STEPS=9");
    Pod worker = lastPod(1);
    world.stock.setAvailable(worker.set().name().zone(), Capacity.SPOT, false);
    Instant lostAt = world.time.instant();
    world.disrupt(worker, Trouble.NODE_SHUTDOWN);

    assertThat(stage.running(2).get(0).zone()).isNotEqualTo(worker.set().name().zone());
    AttemptSummary first = stage.attempts().get(0);
    assertThat(first.end().reason()).isEqualTo(PREEMPTED);
    assertThat(first.end().evidence()).endsWith("no replacement came in 4m");
    assertThat(Duration.between(lostAt, first.detectedAt()))
        .isBetween(Duration.ofMinutes(4), Duration.ofMinutes(5));
    assertThat(stage.record().budgets().preemptions()).isEqualTo(1);
  }

  @Test
  void pausesThatBringNoCheckpointAreLimited() {
    submit(
        PATHWAYS,
        "policy={capacity: spot, elastic: {maxFailedPauses: 1}}",
        "env={PEERS: wait, BUG: HANG}");
    loseSliceAndAwaitItsReturn();
    loseSliceAndAwaitItsReturn();
    world.disrupt(lastPod(1), Trouble.NODE_SHUTDOWN);
    stage.running(2);

    assertThat(stage.attempts().get(0).end().evidence()).contains("elastic.maxFailedPauses");
  }

  @Test
  void anElasticJobLeavesSpotWhenItIsDueTo() {
    submit(PATHWAYS, "policy={elastic: true, onDemandAfter: {preemptions: 2}}", "env.PEERS=wait");
    loseSliceAndAwaitItsReturn();
    world.disrupt(lastPod(1), Trouble.DRAIN);
    stage.until(() -> times(Change.Kind.UNIT_REPLACED) == 2 || stage.record().attempts() > 1);
    assertThat(stage.record().attempts()).as("a drain is no preemption").isEqualTo(1);
    world.disrupt(lastPod(1), Trouble.NODE_SHUTDOWN);

    assertThat(stage.running(2).get(0).capacity()).isEqualTo(Capacity.ON_DEMAND);
  }

  @ParameterizedTest
  @CsvSource({"true, crash", "false, crash", "false, wait"})
  void aCommandThatCannotBearTheLossOfASliceIsNotBlamed(boolean elastic, String peers) {
    submit(PATHWAYS, "policy.elastic=" + elastic, "env.PEERS=" + peers);
    world.disrupt(lastPod(1), Trouble.NODE_SHUTDOWN);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
  }

  @Test
  void norIsItWhenTheSliceIsBackAndItsEvidenceGoneByTheFirstLook() {
    loseSliceWhileNoFunctionLooks();
    world.loses = message -> false;

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(UNKNOWN, SUCCEEDED);
  }

  @ParameterizedTest
  @CsvSource({"true, NODE_GONE, UNKNOWN", "true, DRAIN, MAINTENANCE", "false, DRAIN, UNKNOWN"})
  void norWhenTheHeadOrAnotherWorkerIsLostBeforeThatLook(
      boolean ofHead, Trouble trouble, Reason reason) {
    loseSliceWhileNoFunctionLooks();
    Pod head = world.jobSets.podsOf(stage.running(1).get(0).name()).get(0);
    world.disrupt(ofHead ? head : lastPod(1), trouble);
    world.loses = message -> false;

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(reason, SUCCEEDED);
  }

  @Test
  void aWorkerThatFailsByItselfAfterTheCommandIsNoExcuse() {
    submit(PATHWAYS, "policy.elastic=true", "env.BUG=1");
    Pod worker = lastPod(1);
    stage.until(() -> stage.record().attempt().troubleSince() != null);
    stage.pass(Duration.ofSeconds(15));
    world.disrupt(worker, Trouble.OUT_OF_MEMORY);

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons()).containsExactly(COMMAND_FAILED);
  }

  @Test
  void theUsersOwnBugStillFailsAtOnceAfterASliceHasComeBack() {
    submit(PATHWAYS, "policy.elastic=true", "env={PEERS: wait, BUG: 1, BUG_AT: 3}");
    loseSliceAndAwaitItsReturn();

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons()).containsExactly(COMMAND_FAILED);
  }
}
