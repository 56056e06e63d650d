package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.respot.catalog.ProjectLimits;
import dev.respot.command.Command.Verb;
import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Choosing a machine and a zone from the catalog. {@link ModelCatalog} has the prices. */
class ChoosingTest {
  private static final Zone CENTRAL_A = World.ZONES.get(0);
  private static final Zone CENTRAL_B = World.ZONES.get(1);
  private static final Zone EAST = World.ZONES.get(2);

  @AutoClose final Stage stage = new Stage();

  /** Starts another task, and returns where it first asks. */
  private Zone firstChoiceOf(String task, String... more) {
    stage.pass(Duration.ofSeconds(5));
    stage.send(
        Verb.SUBMIT,
        task,
        Stream.concat(
                Stage.open("checkpoints=", "resume=", "env.STEPS=99").stream(), Stream.of(more))
            .toList());
    stage.until(() -> stage.respot.find(task).filter(record -> record.next() != null).isPresent());
    return stage.respot.find(task).orElseThrow().next().placement().zone();
  }

  @Test
  void aTaskStartsAtOnceOnTheCheapestOfferAndHasItsCost() {
    stage.submitOpen();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-east4-a SPOT");
    AttemptSummary attempt = stage.attempts().get(0);
    assertThat(attempt.requestedAt()).isEqualTo(stage.record().submittedAt());
    assertThat(attempt.price()).isEqualTo(new Price(1.125, 9));
    double hours = Duration.between(attempt.requestedAt(), attempt.end().at()).toMillis() / 3.6e6;
    assertThat(stage.cost().savedUsd()).isCloseTo(hours * (9 - 1.125), within(1e-9));
  }

  @Test
  void everySpotOfferIsAskedInOrderOfPriceBeforeTheCheapestOnDemand() {
    stage.emptyEveryZone();
    stage.submitOpen();
    stage.running(1);
    assertThat(stage.history().refusals())
        .extracting(change -> change.placement().pool() + " " + change.placement().zone())
        .containsExactly(
            "L4 us-east4-a",
            "L4 us-central1-a",
            "L4 us-central1-b",
            "A100-80GB us-central1-a",
            "A100-80GB us-east4-a");
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-central1-a ON_DEMAND");
  }

  @Test
  void aFasterGpuWinsWhereItsWorkIsCheaperAndAPreemptionMayChangeTheType() {
    stage.submitOpen("speeds={A100-80GB: 5}", "env.STEPS=99");
    stage.untilStep(2);
    stage.preempt(1);
    stage.running(2);
    assertThat(stage.ran())
        .containsExactly("a2-ultragpu-1g us-central1-a SPOT", "g2-standard-4 us-east4-a SPOT");
    assertThat(stage.resumeSteps().get(1)).isGreaterThanOrEqualTo(2);
  }

  @Test
  void aTaskThatListsZonesKeepsTheirOrderAndGetsItsCost() {
    stage.awaitCatalog();
    stage.submit(Stage.LISTED_TYPE);
    stage.rest();
    assertThat(stage.ran()).containsExactly("g2-standard-8 us-central1-a SPOT");
    assertThat(stage.attempts().get(0).price()).isEqualTo(new Price(2.75, 11));
    assertThat(firstChoiceOf("other", "regions=", "zones=[us-central1-b, us-east4-a]"))
        .isEqualTo(CENTRAL_B);
  }

  @Test
  void typedPricesWin() {
    stage.submitOpen("vm.gpus=L4", "prices={us-central1-b: {spot: 0.5, onDemand: 3}}");
    stage.running(1);
    assertThat(stage.attempts().get(0).price()).isEqualTo(new Price(0.5, 3));
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-central1-b SPOT");
    stage.world.stock.setAvailable(CENTRAL_B, Capacity.SPOT, false);
    Instant lost = stage.world.time.instant();
    stage.preempt(1);
    stage.running(2);
    assertThat(stage.attempts().get(1).beganAt()).isBefore(lost.plusSeconds(120));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "vm.gpus=L4:3 | the catalog has no machine type for L4:3; it has L4:1 (up to 8 vCPUs and 32 GB)",
        "regions=europe | A100-80GB or L4 is not sold in europe; it is sold in us-central1, us-east4",
        "vm.subnets={us-west1: ours} | is left out: Spot and on-demand in us-central1, us-east4 (no subnet)",
      })
  void aTaskWithNoOfferIsRefusedWithTheCause(String key, String why) {
    stage.awaitCatalog();
    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, Stage.open(key)).refusal()).contains(why);
  }

  @Test
  void maxCostIsRefusedForAMachineWithNoPrice() {
    stage.awaitCatalog();
    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of("maxCost=5")).refusal())
        .contains(
            "maxCost: the catalog has no Spot price for a2-highgpu-1g in us-central1-a",
            "add prices");
  }

  @Test
  void aRegionWithoutQuotaIsNeverAsked() {
    stage.world.catalog.projectLimits =
        new ProjectLimits(
            Map.of("us-east4", Map.of("NVIDIA_L4_GPUS", 0L, "PREEMPTIBLE_NVIDIA_L4_GPUS", 0L)),
            Map.of("default", List.of("us-central1", "us-east4")));
    stage.submitOpen();
    stage.running(1);
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-central1-a SPOT");
    assertThat(stage.history().refusals()).isEmpty();
  }

  @Test
  void waitingForQuotaIsNoLackOfCapacity() {
    stage.world.stock.setQuota(1);
    firstChoiceOf(
        "holder",
        "vm={machineType: e2-small}",
        "regions=",
        "zones=us-central1-a",
        "env.STEPS=9999");
    stage.pass(Duration.ofMinutes(2));
    stage.submit("zones=[us-central1-a]", "policy.onDemandAfter.noCapacityFor=10s");
    stage.pass(Duration.ofHours(3));
    assertThat(stage.record().note()).startsWith("The project has had no quota free for");
    stage.send(Verb.CANCEL, "holder", null);
    stage.running(1);
    assertThat(stage.ran()).containsExactly("a2-highgpu-1g us-central1-a SPOT");
    assertThat(stage.kinds()).doesNotContain(Change.Kind.FALLING_BACK);
  }

  @Test
  void theFallbacksClockStartsWhenTheQuotaIsFreeAndThereIsNoSpot() {
    stage.world.stock.setQuota(0);
    stage.submit();
    stage.pass(Duration.ofHours(3));
    stage.emptyEveryZone();
    stage.world.stock.setQuota(9);
    Instant freed = stage.world.time.instant();
    stage.running(1);
    assertThat(stage.ran()).containsExactly("a2-highgpu-1g us-central1-a ON_DEMAND");
    assertThat(Duration.between(freed, stage.attempts().get(0).requestedAt()).toMinutes())
        .isBetween(30L, 40L);
  }

  @Test
  void aStockOutBesideAFullQuotaStillFallsBack() {
    stage.world.stock.setQuota(1);
    firstChoiceOf(
        "holder", "vm={machineType: e2-small}", "regions=", "zones=us-east4-a", "env.STEPS=9999");
    stage.pass(Duration.ofMinutes(2));
    stage.emptyEveryZone();
    stage.submit();
    stage.running(1);
    assertThat(stage.ran()).containsExactly("a2-highgpu-1g us-central1-a ON_DEMAND");
  }

  @Test
  void aFasterGpuThatIsOnlyOnSpotDoesNotCostTheDeadline() {
    stage.world.catalog.projectLimits =
        new ProjectLimits(
            Map.of(
                "us-central1",
                Map.of("NVIDIA_A100_80GB_GPUS", 0L, "PREEMPTIBLE_NVIDIA_A100_80GB_GPUS", 8L)),
            Map.of("default", List.of("us-central1")));
    stage.emptyEveryZone();
    stage.submitOpen(
        "speeds={A100-80GB: 4}", "env.STEPS=24", "env.STEP_SECONDS=600", "work=4h", "deadline=6h");
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-central1-a ON_DEMAND");
    assertThat(stage.attempts().get(0).end().at())
        .isBefore(stage.record().spec().costSpec().deadline());
  }

  @Test
  void aQuotaThatIsTooSmallIsNoQueue() {
    stage.world.catalog.projectLimits =
        new ProjectLimits(
            Map.of("us-central1", Map.of("PREEMPTIBLE_NVIDIA_L4_GPUS", 1L)),
            Map.of("default", List.of("us-central1")));
    stage.awaitCatalog();
    stage.world.stock.setQuota(0);
    stage.submit(Stage.LISTED_TYPE, "vm.count=2", "zones=us-central1-a");
    stage.pass(Duration.ofHours(1));
    assertThat(stage.kinds()).contains(Change.Kind.FALLING_BACK);
  }

  @Test
  void oneTasksStockOutSteersTheOthersForAWhile() {
    stage.awaitCatalog();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, false);
    // Another type with the same GPU, and placed by its own list.
    stage.submit(Stage.LISTED_TYPE, "zones=[us-east4-a, us-central1-b]");
    stage.running(1);
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, true);
    assertThat(firstChoiceOf("soon")).isEqualTo(CENTRAL_A);
    stage.pass(stage.respot.settings.timings().zoneCooldown());
    assertThat(firstChoiceOf("later")).isEqualTo(EAST);
  }

  @Test
  void aWaveOfPreemptionsSteersTheOthersButOnePreemptionDoesNot() {
    stage.submitOpen("env.STEPS=99");
    stage.preempt(1);
    stage.running(2);
    assertThat(firstChoiceOf("second")).isEqualTo(EAST);
    stage.until(() -> stage.respot.find("second").orElseThrow().state() == TaskState.RUNNING);
    stage.world.preempt(stage.respot.find("second").orElseThrow().attempt().units().get(0).name());
    stage.until(() -> stage.respot.find("second").orElseThrow().attempts() == 2);
    assertThat(firstChoiceOf("third")).isEqualTo(CENTRAL_A);
  }

  @Test
  void googlesAdviceIsAskedOnceForManyTasksAndSteersThem() {
    stage.world.catalog.advisedAgainst.add(CENTRAL_A);
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, false);
    stage.awaitCatalog();
    int calls = stage.world.catalog.calls;
    stage.submitOpen();
    stage.running(1);
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-central1-b SPOT");
    IntStream.range(0, 6)
        .forEach(i -> assertThat(firstChoiceOf("other-" + i)).isEqualTo(CENTRAL_B));
    // Five offers, in at most two periods.
    assertThat(stage.world.catalog.calls - calls).isBetween(5, 10);
  }

  @Test
  void aDeadlineNeedsNoPricesAndWaitsForTheCheapZoneWhileSlackIsAmple() {
    stage.awaitCatalog();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, false);
    stage.submit(Stage.LISTED_TYPE, "deadline=3d", "work=1h");
    stage.pass(Duration.ofHours(1));
    assertThat(stage.attempts()).isEmpty();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, true);
    stage.running(1);
    assertThat(stage.ran()).containsExactly("g2-standard-8 us-east4-a SPOT");
  }

  @ParameterizedTest
  @CsvSource({"30h, g2-standard-4", "8h, a2-ultragpu-1g"})
  void aGpuThatIsTooSlowForTheDeadlineIsNotTaken(String deadline, String machine) {
    stage.submitOpen("speeds={A100-80GB: 2}", "work=10h", "deadline=" + deadline, "env.STEPS=99");
    stage.running(1);
    assertThat(stage.attempts().get(0).machine()).isEqualTo(machine);
    Duration left = Duration.between(stage.world.time.instant(), stage.cost().expectedFinish());
    assertThat(left.toMinutes()).isCloseTo(machine.startsWith("g2") ? 600 : 300, within(2L));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void anOpenTaskMeetsItsDeadlineWhileOnDemandIsGranted(long seed) {
    try (Stage rough = new Stage(seed)) {
      rough.pass(Duration.ofMinutes(5));
      rough.submit(
          Stage.open(
                  "env.STEPS=24",
                  "env.STEP_SECONDS=600",
                  "changeover=3m",
                  "work=4h",
                  "deadline=" + (290 + 20 * seed) + "m",
                  "policy.maxPreemptionsWithoutProgress=99")
              .toArray(String[]::new));
      rough.assertMeetsItsDeadlineInARoughMarket();
    }
  }
}
