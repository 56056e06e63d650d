package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command.Verb;
import dev.respot.deployment.Paths;
import dev.respot.machine.Capacity;
import dev.respot.task.TaskState;
import dev.respot.view.LiveTasks;
import dev.respot.view.Spend;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ledger, and the limits on what a task may spend. */
class SpendingTest {
  private static final String LONG = "env={STEPS: 9999, STEP_SECONDS: 600}";

  @AutoClose final Stage stage = new Stage();

  private Spend spend(Instant since) {
    return stage.respot.queries.spend(since);
  }

  private double usd() {
    return spend(Instant.EPOCH).total().costUsd();
  }

  private void stop(Verb verb) {
    stage.send(verb);
    stage.rest();
    stage.until(() -> stage.record().isSettled());
  }

  @Test
  void itNeverGoesDownThroughAPreemptionAResubmitAndADeletion() {
    LiveTasks page = new LiveTasks(stage.respot.queries);
    List<Double> totals = new ArrayList<>();
    stage.world.beforeStoreCall = (access, uri) -> totals.add(usd());
    stage.submit(Stage.PRICES, "labels.team=red");
    stage.preempt(1);
    stage.rest();
    stage.until(() -> stage.record().isSettled());
    double first = stage.cost().usage().usd();
    assertThat(usd()).isCloseTo(first, within(1e-9));
    assertThat(page.look().former()).isEmpty();

    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of(Stage.PRICES, "env.STEPS=6")).refusal())
        .isNull();
    stage.rest();
    stage.until(() -> stage.record().isSettled());
    double second = stage.cost().usage().usd();
    stage.awaitReceipt(stage.respot.sendDelete(true, Stage.TASK));

    assertThat(stage.respot.find(Stage.TASK)).isEmpty();
    assertThat(usd()).isCloseTo(first + second, within(1e-9));
    // An end is dated back to when it happened, which is a few seconds before respot hears of it.
    assertThat(
            IntStream.range(1, totals.size())
                .mapToDouble(i -> totals.get(i - 1) - totals.get(i))
                .max()
                .orElseThrow())
        .isLessThan(30 * 15 / 3600.0);
    assertThat(spend(Instant.EPOCH).by(run -> run.labels().get("team")))
        .extracting(Spend.Line::key, line -> Math.round(1e6 * line.amounts().costUsd()))
        .containsExactlyInAnyOrder(
            tuple("red", Math.round(1e6 * first)), tuple(null, Math.round(1e6 * second)));
    assertThat(
            page.look().former().stream().mapToDouble(charge -> charge.amounts().costUsd()).sum())
        .isCloseTo(first + second, within(1e-9));
  }

  @Test
  void aPeriodGetsItsShareOfALongAttemptAndReadsNothingOlder() {
    stage.submit(Stage.PRICES, "env={STEPS: 99, STEP_SECONDS: 7200}");
    stage.preempt(1);
    stage.running(2);
    stage.pass(Duration.ofHours(30));
    double perHour = stage.record().attempt().launch().offer().usdPerHour();
    Spend lastTwoHours = spend(stage.world.time.instant().minus(Duration.ofHours(2)));

    assertThat(lastTwoHours.total().machinesUsd()).isCloseTo(2 * perHour, within(0.001));
    assertThat(lastTwoHours.total().savedUsd()).isCloseTo(2 * (80 - perHour), within(0.001));
    assertThat(lastTwoHours.charges()).hasSize(1);
    List<Spend.Line> days = spend(Instant.EPOCH).byDay();
    assertThat(days).hasSize(2);
    assertThat(days.stream().mapToDouble(day -> day.amounts().costUsd()).sum())
        .isCloseTo(usd(), within(1e-6));
  }

  @Test
  void storageIsChargedUntilTheTaskIsDeleted() {
    stage.world.put(Stage.ROOT.resolve("big"), new byte[16 << 20], Map.of());
    stage.submit();
    stage.rest();
    assertThat(
            stage
                .ask(Verb.SUBMIT, Stage.TASK, List.of("checkpoints.uri=gs://runs/other"))
                .refusal())
        .isNull();
    stage.rest();
    Instant ended = stage.world.time.instant();
    stage.pass(Duration.ofHours(7));
    stage.awaitReceipt(stage.respot.sendDelete(true, Stage.TASK));
    stage.pass(Duration.ofHours(7));

    assertThat(spend(ended).total().storageUsd())
        .isCloseTo(0.020 / 64 * 7 / 730, withinPercentage(1));
    assertThat(spend(Instant.EPOCH).total().incomplete()).isTrue();
  }

  @Test
  void aPlaceInAQueueIsFree() {
    stage.emptyEveryZone();
    stage.submit(
        "vm=",
        "tpu={acceleratorType: v4-8, runtimeVersion: r}",
        "zones=us-central1-a",
        "prices={us-central1: {spot: 60, onDemand: 90}}",
        "policy={capacity: spot, maxQueueTime: 5h}");
    stage.pass(Duration.ofHours(3));
    stage.world.stock.setAvailable(World.ZONES.get(0), Capacity.SPOT, true);
    stage.rest();

    assertThat(usd()).isBetween(6.0, 12.0);
  }

  @Test
  void theAttemptsOfAReleaseWithNoLedgerAreEntered() {
    stage.submit(Stage.PRICES);
    stage.preempt(1);
    stage.rest();
    stage.until(() -> stage.record().isSettled());
    Paths paths = stage.respot.settings.paths();
    Stream.of(paths.ledger(), paths.ledgerUpgrade())
        .flatMap(place -> stage.world.buckets.listAll(place).stream())
        .forEach(object -> stage.world.buckets.delete(object.uri(), ObjectStore.ANY));
    assertThat(usd()).isZero();

    stage.pass(Duration.ofMinutes(3));

    assertThat(usd()).isCloseTo(stage.cost().usage().usd() - stage.cost().idleUsd(), within(1e-9));
  }

  @ParameterizedTest
  @CsvSource({"maxCost=20, $20.00 of maxCost", "policy.maxRunTime=2h, 2h of policy.maxRunTime"})
  void aLimitHoldsThroughAPauseAndOnlyReachingItGrantsAnother(String limit, String granted) {
    stage.submit(LONG, Stage.PRICES, limit);
    stage.pass(Duration.ofMinutes(90));
    stop(Verb.PAUSE);
    assertThat(stage.ask(Verb.RESUME, Stage.TASK, null).message()).isEqualTo("Resumed.");
    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(usd()).isBetween(20.0, 21.0);

    assertThat(stage.ask(Verb.RESUME, Stage.TASK, null).message())
        .endsWith("granted another " + granted + ".");
    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(usd()).isBetween(40.0, 42.0);
  }

  @Test
  void aRaisedLimitCountsWhatWasSpentUnderTheOldOne() {
    stage.submit(LONG, Stage.PRICES, "maxCost=10");
    stage.rest();
    assertThat(
            stage.ask(Verb.RESUME, Stage.TASK, List.of(LONG, Stage.PRICES, "maxCost=5")).refusal())
        .contains("has used $10.");

    assertThat(
            stage.ask(Verb.RESUME, Stage.TASK, List.of(LONG, Stage.PRICES, "maxCost=15")).message())
        .isEqualTo("Resumed with new settings.");
    stage.rest();
    assertThat(usd()).isBetween(15.0, 15.5);
  }
}
