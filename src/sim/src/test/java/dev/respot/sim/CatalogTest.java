package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command.Verb;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Refreshing the catalog, and what tasks do while it is stale, damaged or missing. */
class CatalogTest {
  @AutoClose final Stage stage = new Stage();

  @Test
  void pricesAreReadDailyAndEachLaunchKeepsItsOwn() {
    stage.submitOpen("env.STEPS=9999", "env.STEP_SECONDS=3600", "vm.gpus=L4", "regions=us-east4");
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
    stage.awaitCatalog();
    stage.world.catalog.isDown = true;
    stage.pass(Duration.ofDays(2));
    stage.submitOpen();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.cost().priced()).isTrue();
  }

  @Test
  void withNoCatalogANamedTaskRunsWithNoCostAndAnOpenOneWaitsForIt() {
    stage.world.catalog.isDown = true;
    stage.awaitCatalog();
    stage.submit(Stage.LISTED_TYPE);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.cost().priced()).isFalse();

    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, Stage.open()).refusal()).isNull();
    stage.pass(Duration.ofMinutes(30));
    assertThat(stage.record().note()).contains("the catalog has no machine types (the API is off)");
    stage.world.catalog.isDown = false;
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.ran()).containsExactly("g2-standard-4 us-east4-a SPOT");
  }

  @Test
  void aDamagedCatalogIsReadAgainAndANewerOneIsLeftAlone() {
    stage.awaitCatalog();
    stage.world.buckets.write(stage.catalog(), "{".getBytes(UTF_8), Map.of(), ObjectStore.ANY);
    stage.submitOpen();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    byte[] newer = "{\"formatVersion\":99}".getBytes(UTF_8);
    stage.world.buckets.write(stage.catalog(), newer, Map.of(), ObjectStore.ANY);
    stage.pass(Duration.ofDays(2));
    assertThat(stage.world.buckets.read(stage.catalog()).orElseThrow().bytes()).isEqualTo(newer);
    assertThat(stage.respot.messages.nacks).isZero();
  }

  @Test
  void maxCostHoldsByTheCatalogsPricesEvenIfTheCatalogIsLost() {
    stage.awaitCatalog();
    stage.submit(Stage.LISTED_TYPE, "env.STEPS=999", "maxCost=2.75", "zones=[us-central1-a]");
    stage.untilStep(1);
    stage.world.catalog.isDown = true;
    stage.world.buckets.delete(stage.catalog(), ObjectStore.ANY);
    stage.pass(Duration.ofMinutes(3));
    stage.preempt(1);
    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.record().note()).contains("maxCost");
    assertThat(stage.attempts()).hasSize(2);
    assertThat(stage.cost().usage().usd()).isBetween(2.7, 2.9);
  }
}
