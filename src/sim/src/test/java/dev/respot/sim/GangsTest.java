package dev.respot.sim;

import static dev.respot.termination.Reason.PREEMPTED;
import static dev.respot.termination.Reason.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Unit;
import dev.respot.cloudmodel.Tpus;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tasks of many machines. */
class GangsTest {
  private static final String FOUR_SLICES =
      "tpu={acceleratorType: v4-16, runtimeVersion: r, slices: 4}";

  @AutoClose private final Stage stage = new Stage();
  private final World world = stage.world;

  @Test
  void aGangOf256LostAtOnceIsRelaunchedOnce() {
    stage.world.maxRecordBytes = 256 << 10;
    // Each member's reports and each VM's creation would wake the task too, and only slow the run.
    world.loses =
        message -> !new String(message.data(), UTF_8).matches(".*(\"type\"|instances.preempted).*");
    stage.submit("vm.count=256", "env.STEPS=2");
    stage.untilStep(1);
    stage.record().attempt().units().forEach(unit -> world.preempt(unit.name()));

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
    assertThat(stage.record().serial()).isEqualTo(512);
  }

  @Test
  void aGangComesInOneZoneOrNotAtAllAndLosingOneMemberEndsTheAttempt() {
    world.stock.setLimit(World.ZONES.get(0), Capacity.SPOT, 2);
    stage.submit("vm.count=3", "env.PEERS=wait");
    List<Unit> units = stage.running(1);
    world.preempt(units.get(2).name());

    assertThat(units).allMatch(unit -> unit.zone().equals(World.ZONES.get(1)));
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
  }

  @ParameterizedTest
  @CsvSource({
    "SUSPENDS_THE_WHOLE, true, 5",
    "LEAVES_THE_NODE_PREEMPTED, true, 5",
    "SUSPENDS_THE_WHOLE, false, 2",
    "LEAVES_THE_NODE_PREEMPTED, false, 2"
  })
  void aLostSliceOutranksItsPeersCrashes(Tpus.SliceLoss loss, boolean elastic, int requests) {
    world.tpus.setSliceLoss(loss);
    stage.submit("vm=", FOUR_SLICES, "policy.elastic=" + elastic);
    List<Unit> units = stage.running(1);
    stage.untilStep(1);
    world.preempt(units.get(units.size() - 1).name());

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
    assertThat(stage.record().serial()).isEqualTo(requests);
    assertThat(stage.record().budgets().failures()).isZero();
  }

  @Test
  void withQuotaForOneTpuTwentyPreemptionsNeverWaitOnADeadResource() {
    world.stock.setQuota(1);
    stage.submit(
        "vm=",
        "tpu={acceleratorType: v4-16, runtimeVersion: r}",
        "zones=[us-central1-a]",
        "policy.capacity=spot",
        "env.STEPS=21");
    for (int attempt = 1; attempt <= 20; attempt++) {
      stage.untilStep(attempt);
      stage.preempt(attempt);
    }

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    List<AttemptSummary> attempts = stage.attempts();
    for (int i = 1; i <= 20; i++) {
      assertThat(Duration.between(attempts.get(i - 1).end().at(), attempts.get(i).beganAt()))
          .isLessThan(Duration.ofSeconds(150));
    }
    assertThat(world.stock.quotaUsed("us-central1")).isZero();
  }

  @Test
  void aTpuRequestThatWaitsTooLongIsWithdrawnAndTriedElsewhere() {
    world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, false);
    stage.submit("vm=", FOUR_SLICES);

    assertThat(stage.running(1).get(0).zone()).isEqualTo(World.ZONES.get(1));
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void aRuntimeThatPausesByItselfKeepsItsAttemptThroughALoss() {
    stage.submit("vm=", FOUR_SLICES, "env.PEERS=wait", "policy.elastic={keepRunning: true}");
    stage.untilStep(1);
    world.preempt(stage.running(1).get(2).name());

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(SUCCEEDED);
    assertThat(stage.kinds()).containsSubsequence(Change.Kind.UNIT_LOST, Change.Kind.UNIT_REPLACED);
    assertThat(stage.record().serial()).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withNoReplacementInTimeTheWholeRestartsElsewhere(boolean keepRunning) {
    stage.submit(
        "vm.count=3", "env.PEERS=wait", "policy.elastic={keepRunning: " + keepRunning + "}");
    Unit lost = stage.running(1).get(1);
    world.stock.setAvailable(lost.zone(), Capacity.SPOT, false);
    Instant at = world.time.instant();
    world.preempt(lost.name());

    assertThat(stage.running(2)).allMatch(unit -> !unit.zone().equals(lost.zone()));
    assertThat(Duration.between(at, world.time.instant()))
        .isBetween(Duration.ofMinutes(10), Duration.ofMinutes(14));
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void tooManyPausesWithNoNewCheckpointRestartTheWhole() {
    stage.submit(
        "vm.count=2",
        "env.PEERS=wait",
        "env.STEP_SECONDS=3000",
        "policy.capacity=spot",
        "policy.elastic={keepRunning: true, maxFailedPauses: 2}");
    for (int pause = 0; pause < 4; pause++) {
      int revision = pause;
      stage.until(
          () ->
              stage.record().state() == TaskState.RUNNING
                  && stage.record().attempt().revision() == revision);
      world.time.run(Duration.ofMinutes(2));
      world.preempt(stage.record().attempt().units().get(1).name());
    }

    stage.running(2);
    assertThat(stage.record().serial()).isEqualTo(2 + 3 + 2);
  }
}
