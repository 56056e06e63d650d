package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a task runs when it has no deadline. */
class DefaultPolicyTest {
  private static final String LONG = "env={STEPS: 9999, STEP_SECONDS: 600}";

  @AutoClose final Stage stage = new Stage();

  private List<Capacity> capacities() {
    return stage.attempts().stream().map(AttemptSummary::capacity).toList();
  }

  private void preemptAfterASave(int attempt) {
    stage.running(attempt);
    stage.untilStep(attempt);
    stage.preempt(attempt);
  }

  private void refill() {
    World.ZONES.forEach(zone -> stage.world.stock.setAvailable(zone, Capacity.SPOT, true));
  }

  @Test
  void aTaskThatGetsSomewhereStaysOnSpotHoweverOftenItIsPreempted() {
    stage.submitOpen(LONG);
    IntStream.rangeClosed(1, 6).forEach(this::preemptAfterASave);
    stage.running(7);

    assertThat(capacities()).containsOnly(Capacity.SPOT);
  }

  @Test
  void threePreemptionsInARowWithNoNewCheckpointShowThatSpotDoesNotPay() {
    stage.submitOpen(LONG);
    preemptAfterASave(1);
    IntStream.rangeClosed(2, 4).forEach(stage::preempt);
    stage.running(5);

    assertThat(capacities())
        .endsWith(Capacity.SPOT, Capacity.ON_DEMAND)
        .containsOnlyOnce(Capacity.ON_DEMAND);
    assertThat(stage.attempts().get(4).why())
        .startsWith("Preempted 3 times in a row with no new checkpoint");
  }

  @Test
  void aTaskThatCannotResumeFallsBackForGood() {
    stage.submitOpen(LONG, "checkpoints=", "resume=");
    IntStream.rangeClosed(1, 3).forEach(stage::preempt);
    stage.pass(Duration.ofHours(6));

    assertThat(capacities())
        .containsExactly(Capacity.SPOT, Capacity.SPOT, Capacity.SPOT, Capacity.ON_DEMAND);
  }

  @ParameterizedTest
  @ValueSource(strings = {"labels={}", Stage.LISTED_TYPE, Stage.PRICES})
  void itLeavesSpotAfterHalfAnHourWithoutAndComesBackAtASave(String setting) {
    stage.awaitCatalog();
    stage.emptyEveryZone();
    stage.submit(LONG, setting);
    stage.running(1);
    assertThat(Duration.between(stage.record().submittedAt(), stage.world.time.instant()))
        .isBetween(Duration.ofMinutes(30), Duration.ofMinutes(35));

    stage.pass(Duration.ofHours(1));
    refill();
    stage.running(2);

    assertThat(capacities()).containsExactly(Capacity.ON_DEMAND, Capacity.SPOT);
    assertThat(stage.reasons()).containsExactly(Reason.MOVED);
    AttemptSummary first = stage.attempts().get(0);
    assertThat(
            Duration.between(first.startedAt(), first.end().at())
                .minusMinutes(10 * stage.resumeSteps().get(1)))
        .isLessThan(Duration.ofMinutes(1));
  }

  @Test
  void itReturnsToTheCheapestRegionByItself() {
    stage.world.stock.setAvailable(World.ZONES.get(2), Capacity.SPOT, false);
    stage.submitOpen(LONG);
    stage.running(1);
    stage.pass(Duration.ofHours(2));
    refill();
    stage.running(2);

    assertThat(stage.ran())
        .containsExactly("g2-standard-4 us-central1-a SPOT", "g2-standard-4 us-east4-a SPOT");
  }

  @Test
  void aTaskThatListsZonesKeepsTheirOrderThoughALaterOneIsCheaper() {
    stage.awaitCatalog();
    stage.submit(LONG, Stage.LISTED_TYPE);
    preemptAfterASave(1);
    stage.pass(Duration.ofHours(12));

    assertThat(stage.ran())
        .containsExactly("g2-standard-8 us-central1-a SPOT", "g2-standard-8 us-central1-b SPOT");
  }

  @Test
  void aTriggerOfTheUsersOwnCountsEveryPreemptionAndHoldsForGood() {
    stage.submitOpen(LONG, "policy.onDemandAfter.preemptions=2");
    IntStream.rangeClosed(1, 2).forEach(this::preemptAfterASave);
    stage.pass(Duration.ofHours(12));

    assertThat(capacities()).containsExactly(Capacity.SPOT, Capacity.SPOT, Capacity.ON_DEMAND);
  }
}
