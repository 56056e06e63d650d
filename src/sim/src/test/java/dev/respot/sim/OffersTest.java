package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Unit;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.record.AttemptSummary;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A launch is what was asked for then, at the price of then, whatever the task wants by now. */
class OffersTest {
  private static final String LARGER = "vm.largerMachineTypes=[a2-highgpu-8g]";

  @AutoClose final Stage stage = new Stage();

  @Test
  void aTaskThatLosesItsPricesGetsTheUsualFallbackBack() {
    stage.submit(
        "env.BUG=OOM", "env.BUG_UNTIL=1", Stage.PRICES, "vm.largerMachineTypes=[a3-highgpu-8g]");
    stage.running(1);
    stage.emptyEveryZone();
    stage.pass(Duration.ofHours(1));

    assertThat(stage.attempts().get(1).capacity()).isEqualTo(Capacity.ON_DEMAND);
    assertThat(stage.attempts().get(1).price()).isNull();
  }

  @Test
  void aKeptMachineThatIsStoppedCostsNoMore() {
    stage.submit("env.BUG=1", Stage.PRICES, "policy.keepFailedFor=8h");
    Unit unit = stage.running(1).get(0);
    stage.until(() -> stage.record().state() == TaskState.FAILED);
    stage.world.compute.stop(VmName.of(unit), "ana@example.com");
    stage.until(() -> stage.record().isSettled());

    assertThat(stage.record().idleUsd()).isBetween(0.01, 1.0);
  }

  @Test
  void aGangsStoppedMachineIsKeptThoughItsPeerHangs() {
    stage.submit("env.STEPS=99", "vm.count=2", "policy.keepFailedFor=30m");
    stage.untilStep(1);
    stage.world.agents.get(1).hang();
    stage.world.agents.get(0).exit(1, null);

    stage.until(() -> stage.record().state() == TaskState.FAILED);
    assertThat(stage.record().releasing()).filteredOn(each -> each.keptUntil() != null).hasSize(1);
  }

  @Test
  void theSmallMachineOfAMoveIsGivenUpWhenTheAttemptRunsOutOfMemory() {
    stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, false);
    stage.submit(
        "env.STEPS=24",
        "env.STEP_SECONDS=600",
        "changeover=3m",
        "work=4h",
        "deadline=5h30m",
        Stage.PRICES,
        LARGER);
    stage.untilStep(3);
    stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, true);
    stage.until(
        () ->
            stage.record().next() != null
                && stage.record().next().placement().zone().equals(World.ZONES.get(0))
                && stage.world.units().size() == 2);
    stage.world.agents.get(0).exit(137, "the kernel killed it");

    Unit second = stage.running(2).get(0);
    assertThat(stage.world.ledger.requestFor(second.name()).orElseThrow().machine().describe())
        .isEqualTo("a2-highgpu-8g");
  }

  @Test
  void aLargerTypeOfTheSameFamilyCostsInProportion() {
    stage.submit(
        "env.STEPS=99", "env.BUG=OOM", "env.BUG_UNTIL=1", Stage.PRICES, LARGER, "maxCost=80");

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    AttemptSummary large = stage.attempts().get(1);
    assertThat(large.price()).isEqualTo(new Price(80, 640));
    assertThat(large.held(Instant.MAX)).isBetween(Duration.ofMinutes(55), Duration.ofHours(1));
  }

  @Test
  void aLargerTypeOfUnknownPriceIsNotTakenUnderMaxCost() {
    stage.submit(
        "env.BUG=OOM",
        "env.BUG_UNTIL=1",
        Stage.PRICES,
        "vm.largerMachineTypes=[a3-highgpu-8g]",
        "maxCost=80");

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.record().note()).contains("a3-highgpu-8g", "maxCost", "resume");
  }

  @ParameterizedTest
  @CsvSource({"1000, 80, 82", "25, 24, 25.5"})
  void machinesThatAreKeptAreChargedAndStayWithinMaxCost(int most, double least, double atMost) {
    stage.world.maxIdle = Duration.ofHours(9);
    stage.submit("env.BUG=1", Stage.PRICES, "policy.keepFailedFor=8h", "maxCost=" + most);

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    stage.until(() -> stage.record().isSettled());
    assertThat(stage.record().budgets().usage().usd()).isBetween(least, atMost);
  }
}
