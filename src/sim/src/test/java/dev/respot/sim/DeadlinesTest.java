package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Forecast;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The cost policy inside the reconciler, where work is lost and refusals are slow. */
class DeadlinesTest {
  private static final String[] FOUR_HOURS = {
    "env.STEPS=24", "env.STEP_SECONDS=600", "changeover=3m", Stage.PRICES
  };

  private static void submit(Stage stage, String... more) {
    stage.submit(Stream.concat(Stream.of(FOUR_HOURS), Stream.of(more)).toArray(String[]::new));
  }

  static LongStream seeds() {
    return LongStream.range(0, 12);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noDeadlineIsMissedWhileOnDemandIsGranted(long seed) {
    try (Stage stage = new Stage(seed)) {
      String work = seed % 2 == 0 ? "work=4h" : "work={steps: 24, duration: 4h}";
      // A TPU's stockout takes ten minutes to show.
      String machine =
          seed % 3 == 0
              ? "tpu={acceleratorType: v4-16, runtimeVersion: r}"
              : "vm={machineType: e2-small}";
      submit(
          stage,
          "vm=",
          machine,
          work,
          "deadline=" + (290 + 10 * seed) + "m",
          "policy.maxPreemptionsWithoutProgress=99");
      stage.assertMeetsItsDeadlineInARoughMarket();
    }
  }

  @Test
  void oneThatSavesWhenAskedMovesAsSoonAsTheNewMachineIsUp() {
    try (Stage stage = new Stage()) {
      stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, false);
      submit(stage, "work=4h", "deadline=5h30m", "env.SAVES_ON_REQUEST=1");
      stage.untilStep(3);
      stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, true);

      assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
      assertThat(stage.reasons()).containsExactly(Reason.MOVED, Reason.SUCCEEDED);
      Instant requestedAt = stage.attempts().get(1).requestedAt();
      assertThat(Duration.between(requestedAt, stage.attempts().get(0).end().at()))
          .isLessThan(Duration.ofMinutes(1));
    }
  }

  @Test
  void aTaskMovesToTheCheapZoneJustAfterACheckpointHoldingTheNewMachineFirst() {
    try (Stage stage = new Stage()) {
      stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, false);
      submit(stage, "work=4h", "deadline=5h30m");
      stage.untilStep(3);
      stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, true);

      assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
      assertThat(stage.reasons()).containsExactly(Reason.MOVED, Reason.SUCCEEDED);
      AttemptSummary dear = stage.attempts().get(0);
      AttemptSummary cheap = stage.attempts().get(1);
      assertThat(cheap.zone()).isEqualTo(World.ZONES.get(0));
      assertThat(cheap.why()).contains("should save");
      assertThat(cheap.requestedAt()).isBefore(dear.end().at());
      Instant savedAt = dear.startedAt().plusSeconds(600 * cheap.resumedFrom().step());
      assertThat(Duration.between(savedAt, dear.end().at()))
          .isBetween(Duration.ZERO, Duration.ofMinutes(1));
    }
  }

  @Test
  void aDeadlineThatCannotBeMetIsToldOfAtOnce() {
    try (Stage stage = new Stage()) {
      submit(stage, "work=4h", "deadline=3h");
      stage.running(1);

      assertThat(stage.history().changes().get(1).message())
          .startsWith("The deadline cannot be met");
    }
  }

  @Test
  void theRateOfStepsIsLearnedFromCheckpoints() {
    try (Stage stage = new Stage()) {
      submit(stage, "work={steps: 24}", "deadline=12h");
      stage.untilStep(12);
      Instant now = stage.world.time.instant();

      assertThat(Forecast.finish(stage.record(), now, Timings.GOOGLE_CLOUD).orElseThrow())
          .isBetween(now.plusSeconds(115 * 60), now.plusSeconds(135 * 60));
    }
  }

  @Test
  void aTaskWithNoCheckpointsNeverHoldsASecondMachineThatItCouldNotUse() {
    try (Stage stage = new Stage()) {
      submit(stage, "work=4h", "deadline=5h", "checkpoints=", "resume=");
      int[] secondsWithTwo = {0};
      stage.until(
          () -> {
            secondsWithTwo[0] += stage.world.units().size() > 1 ? 2 : 0;
            return !stage.record().wantsToRun();
          });

      assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
      assertThat(secondsWithTwo[0]).isLessThan(3600);
      assertThat(stage.world.time.instant())
          .isBefore(stage.record().spec().costSpec().deadline().plusSeconds(120));
    }
  }

  @Test
  void maxCostStopsTheTask() {
    try (Stage stage = new Stage()) {
      submit(stage, "maxCost=15");

      assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
      assertThat(stage.record().note()).contains("maxCost, $15.00");
      assertThat(stage.record().budgets().usage().usd()).isBetween(14.9, 15.1);
    }
  }
}
