package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.respot.catalog.Allowance;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloud.Price;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Command.Verb;
import dev.respot.task.TaskState;
import dev.respot.view.CostSummary;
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

/**
 * Tasks that say what they need, and the catalog behind them. {@link ModelCatalog} has the prices.
 */
class CatalogTest {
  private static final Zone CENTRAL_A = World.ZONES.get(0);
  private static final Zone CENTRAL_B = World.ZONES.get(1);
  private static final Zone EAST = World.ZONES.get(2);
  private static final String NAMED = "vm.machineType=g2-standard-8";

  @AutoClose final Stage stage = new Stage();

  private static List<String> open(String... more) {
    return Stream.concat(
            Stream.of("vm={gpus: [A100-80GB, L4]}", "zones=", "regions=us"), Stream.of(more))
        .toList();
  }

  private void submit(String... more) {
    awaitCatalog();
    stage.submit(open(more).toArray(String[]::new));
  }

  private ObjectUri catalog() {
    return stage.respot.settings.paths().catalog();
  }

  private void awaitCatalog() {
    stage.until(() -> stage.world.buckets.stat(catalog()).isPresent());
    stage.pass(Duration.ofMinutes(3));
  }

  private List<String> ran() {
    return stage.attempts().stream()
        .map(each -> each.machine() + " " + each.zone() + " " + each.capacity())
        .toList();
  }

  private CostSummary cost() {
    return CostSummary.of(
        stage.history(), stage.respot.settings.timings(), stage.world.time.instant());
  }

  /** Starts another task, and returns where it first asks. */
  private Zone firstChoiceOf(String task, String... more) {
    stage.pass(Duration.ofSeconds(5));
    stage.send(
        Verb.SUBMIT,
        task,
        Stream.concat(open("checkpoints=", "resume=", "env.STEPS=99").stream(), Stream.of(more))
            .toList());
    stage.until(() -> stage.respot.find(task).filter(record -> record.next() != null).isPresent());
    return stage.respot.find(task).orElseThrow().next().placement().zone();
  }

  @Test
  void aTaskStartsAtOnceOnTheCheapestOfferAndHasItsCost() {
    submit();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(ran()).containsExactly("g2-standard-4 us-east4-a SPOT");
    AttemptSummary attempt = stage.attempts().get(0);
    assertThat(attempt.requestedAt()).isEqualTo(stage.record().submittedAt());
    assertThat(attempt.price()).isEqualTo(new Price(1.125, 9));
    double hours = Duration.between(attempt.requestedAt(), attempt.end().at()).toMillis() / 3.6e6;
    assertThat(cost().savedUsd()).isCloseTo(hours * (9 - 1.125), within(1e-9));
  }

  @Test
  void everySpotOfferIsAskedInOrderOfPriceBeforeTheCheapestOnDemand() {
    stage.emptyEveryZone();
    submit();
    stage.running(1);
    assertThat(stage.history().refusals())
        .extracting(change -> change.placement().pool() + " " + change.placement().zone())
        .containsExactly(
            "L4 us-east4-a",
            "L4 us-central1-a",
            "L4 us-central1-b",
            "A100-80GB us-central1-a",
            "A100-80GB us-east4-a");
    assertThat(ran()).containsExactly("g2-standard-4 us-central1-a ON_DEMAND");
  }

  @Test
  void aFasterGpuWinsWhereItsWorkIsCheaperAndAPreemptionMayChangeTheType() {
    submit("speeds={A100-80GB: 5}", "env.STEPS=99");
    stage.untilStep(2);
    stage.preempt(1);
    stage.running(2);
    assertThat(ran())
        .containsExactly("a2-ultragpu-1g us-central1-a SPOT", "g2-standard-4 us-east4-a SPOT");
    assertThat(stage.resumeSteps().get(1)).isGreaterThanOrEqualTo(2);
  }

  @Test
  void aTaskThatListsZonesKeepsTheirOrderAndGetsItsCost() {
    awaitCatalog();
    stage.submit(NAMED);
    stage.rest();
    assertThat(ran()).containsExactly("g2-standard-8 us-central1-a SPOT");
    assertThat(stage.attempts().get(0).price()).isEqualTo(new Price(2.75, 11));
    assertThat(firstChoiceOf("other", "regions=", "zones=[us-central1-b, us-east4-a]"))
        .isEqualTo(CENTRAL_B);
  }

  @Test
  void typedPricesWin() {
    submit("vm.gpus=L4", "prices={us-central1-b: {spot: 0.5, onDemand: 3}}");
    stage.running(1);
    assertThat(stage.attempts().get(0).price()).isEqualTo(new Price(0.5, 3));
    assertThat(ran()).containsExactly("g2-standard-4 us-central1-b SPOT");
    stage.world.stock.setAvailable(CENTRAL_B, Capacity.SPOT, false);
    Instant lost = stage.world.time.instant();
    stage.preempt(1);
    stage.running(2);
    assertThat(stage.attempts().get(1).beganAt()).isBefore(lost.plusSeconds(120));
  }

  @Test
  void pricesAreReadDailyAndEachLaunchKeepsItsOwn() {
    submit("env.STEPS=9999", "env.STEP_SECONDS=3600", "vm.gpus=L4", "regions=us-east4");
    stage.running(1);
    stage.world.catalog.inflation = 2;
    int calls = stage.world.catalog.calls;
    stage.pass(Duration.ofHours(23));
    assertThat(stage.world.catalog.calls).isEqualTo(calls);
    stage.pass(Duration.ofHours(2));
    assertThat(stage.world.catalog.calls).isEqualTo(calls + 4);
    stage.preempt(1);
    stage.running(2);
    assertThat(stage.attempts())
        .extracting(each -> each.price().spotUsdPerHour())
        .containsExactly(1.125, 2.25);
  }

  @Test
  void aStaleCatalogIsUsedWhileGoogleFails() {
    awaitCatalog();
    stage.world.catalog.isDown = true;
    stage.pass(Duration.ofDays(2));
    submit();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(cost().priced()).isTrue();
  }

  @Test
  void withNoCatalogANamedTaskRunsWithNoCostAndAnOpenOneWaitsForIt() {
    stage.world.catalog.isDown = true;
    awaitCatalog();
    stage.submit(NAMED);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(cost().priced()).isFalse();

    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, open()).refusal()).isNull();
    stage.pass(Duration.ofMinutes(30));
    assertThat(stage.record().note()).contains("the catalog has no machine types (the API is off)");
    stage.world.catalog.isDown = false;
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(ran()).containsExactly("g2-standard-4 us-east4-a SPOT");
  }

  @Test
  void aDamagedCatalogIsReadAgainAndANewerOneIsLeftAlone() {
    awaitCatalog();
    stage.world.buckets.write(catalog(), "{".getBytes(UTF_8), Map.of(), ObjectStore.ANY);
    submit();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    byte[] newer = "{\"formatVersion\":99}".getBytes(UTF_8);
    stage.world.buckets.write(catalog(), newer, Map.of(), ObjectStore.ANY);
    stage.pass(Duration.ofDays(2));
    assertThat(stage.world.buckets.read(catalog()).orElseThrow().bytes()).isEqualTo(newer);
    assertThat(stage.respot.nacks).isZero();
  }

  @Test
  void maxCostHoldsByTheCatalogsPricesEvenIfTheCatalogIsLost() {
    awaitCatalog();
    stage.submit(NAMED, "env.STEPS=999", "maxCost=2.75", "zones=[us-central1-a]");
    stage.untilStep(1);
    stage.world.catalog.isDown = true;
    stage.world.buckets.delete(catalog(), ObjectStore.ANY);
    stage.pass(Duration.ofMinutes(3));
    stage.preempt(1);
    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.record().note()).contains("maxCost");
    assertThat(stage.attempts()).hasSize(2);
    assertThat(cost().usage().usd()).isBetween(2.7, 2.9);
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
    awaitCatalog();
    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, open(key)).refusal()).contains(why);
  }

  @Test
  void maxCostIsRefusedForAMachineWithNoPrice() {
    awaitCatalog();
    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of("maxCost=5")).refusal())
        .contains(
            "maxCost: the catalog has no Spot price for a2-highgpu-1g in us-central1-a",
            "add prices");
  }

  @Test
  void aRegionWithoutQuotaIsNeverAsked() {
    stage.world.catalog.allowance =
        new Allowance(
            Map.of("us-east4", Map.of("NVIDIA_L4_GPUS", 0L, "PREEMPTIBLE_NVIDIA_L4_GPUS", 0L)),
            Map.of("default", List.of("us-central1", "us-east4")));
    submit();
    stage.running(1);
    assertThat(ran()).containsExactly("g2-standard-4 us-central1-a SPOT");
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
    assertThat(ran()).containsExactly("a2-highgpu-1g us-central1-a SPOT");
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
    assertThat(ran()).containsExactly("a2-highgpu-1g us-central1-a ON_DEMAND");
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
    assertThat(ran()).containsExactly("a2-highgpu-1g us-central1-a ON_DEMAND");
  }

  @Test
  void aFasterGpuThatIsOnlyOnSpotDoesNotCostTheDeadline() {
    stage.world.catalog.allowance =
        new Allowance(
            Map.of(
                "us-central1",
                Map.of("NVIDIA_A100_80GB_GPUS", 0L, "PREEMPTIBLE_NVIDIA_A100_80GB_GPUS", 8L)),
            Map.of("default", List.of("us-central1")));
    stage.emptyEveryZone();
    submit(
        "speeds={A100-80GB: 4}", "env.STEPS=24", "env.STEP_SECONDS=600", "work=4h", "deadline=6h");
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(ran()).containsExactly("g2-standard-4 us-central1-a ON_DEMAND");
    assertThat(stage.attempts().get(0).end().at())
        .isBefore(stage.record().spec().economy().deadline());
  }

  @Test
  void aQuotaThatIsTooSmallIsNoQueue() {
    stage.world.catalog.allowance =
        new Allowance(
            Map.of("us-central1", Map.of("PREEMPTIBLE_NVIDIA_L4_GPUS", 1L)),
            Map.of("default", List.of("us-central1")));
    awaitCatalog();
    stage.world.stock.setQuota(0);
    stage.submit(NAMED, "vm.count=2", "zones=us-central1-a");
    stage.pass(Duration.ofHours(1));
    assertThat(stage.kinds()).contains(Change.Kind.FALLING_BACK);
  }

  @Test
  void oneTasksStockOutSteersTheOthersForAWhile() {
    awaitCatalog();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, false);
    // Another type with the same GPU, and placed by its own list.
    stage.submit(NAMED, "zones=[us-east4-a, us-central1-b]");
    stage.running(1);
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, true);
    assertThat(firstChoiceOf("soon")).isEqualTo(CENTRAL_A);
    stage.pass(stage.respot.settings.timings().zoneCooldown());
    assertThat(firstChoiceOf("later")).isEqualTo(EAST);
  }

  @Test
  void aWaveOfPreemptionsSteersTheOthersButOnePreemptionDoesNot() {
    submit("env.STEPS=99");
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
    awaitCatalog();
    int calls = stage.world.catalog.calls;
    submit();
    stage.running(1);
    assertThat(ran()).containsExactly("g2-standard-4 us-central1-b SPOT");
    IntStream.range(0, 6)
        .forEach(i -> assertThat(firstChoiceOf("other-" + i)).isEqualTo(CENTRAL_B));
    // Five offers, in at most two periods.
    assertThat(stage.world.catalog.calls - calls).isBetween(5, 10);
  }

  @Test
  void aDeadlineNeedsNoPricesAndWaitsForTheCheapZoneWhileSlackIsAmple() {
    awaitCatalog();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, false);
    stage.submit(NAMED, "deadline=3d", "work=1h");
    stage.pass(Duration.ofHours(1));
    assertThat(stage.attempts()).isEmpty();
    stage.world.stock.setAvailable(EAST, Capacity.SPOT, true);
    stage.running(1);
    assertThat(ran()).containsExactly("g2-standard-8 us-east4-a SPOT");
  }

  @ParameterizedTest
  @CsvSource({"30h, g2-standard-4", "8h, a2-ultragpu-1g"})
  void aGpuThatIsTooSlowForTheDeadlineIsNotTaken(String deadline, String machine) {
    submit("speeds={A100-80GB: 2}", "work=10h", "deadline=" + deadline, "env.STEPS=99");
    stage.running(1);
    assertThat(stage.attempts().get(0).machine()).isEqualTo(machine);
    Duration left = Duration.between(stage.world.time.instant(), cost().expectedFinish());
    assertThat(left.toMinutes()).isCloseTo(machine.startsWith("g2") ? 600 : 300, within(2L));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void anOpenTaskMeetsItsDeadlineWhileOnDemandIsGranted(long seed) {
    try (Stage rough = new Stage(seed)) {
      World world = rough.world;
      rough.pass(Duration.ofMinutes(5));
      rough.submit(
          open(
                  "env.STEPS=24",
                  "env.STEP_SECONDS=600",
                  "changeover=3m",
                  "work=4h",
                  "deadline=" + (290 + 20 * seed) + "m",
                  "policy.maxPreemptionsWithoutProgress=99")
              .toArray(String[]::new));
      while (rough.record().wantsToRun()) {
        world.time.run(world.dice.upTo(Duration.ofMinutes(40)));
        World.ZONES.forEach(
            zone ->
                world.stock.setAvailable(zone, Capacity.SPOT, world.dice.random.nextInt(3) == 0));
        world.units().forEach(world::preempt);
      }
      assertThat(rough.rest()).isEqualTo(TaskState.SUCCEEDED);
      List<AttemptSummary> attempts = rough.attempts();
      assertThat(attempts.get(attempts.size() - 1).end().at())
          .as(world::traced)
          .isBefore(rough.record().spec().economy().deadline());
    }
  }
}
