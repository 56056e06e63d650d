package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.machine.Capacity;
import dev.respot.record.Change;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests that are granted only after they have waited for long. */
class QueuesTest {
  private static final String TPU = "tpu={acceleratorType: v4-8}";

  @AutoClose private final Stage stage = new Stage();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "90 | zones=[us-central1-a] | policy.capacity=spot | " + TPU,
        "90 | zones=[us-central1-a] | policy.capacity=flex-start | vm.machineType=a3-highgpu-1g",
        "12 | zones=[us-central1-a] | policy.capacity=spot-first | batch.machineType=g2-standard-4",
        "300 | policy.maxQueueTime=6h | policy.capacity=spot | " + TPU
      })
  void aRequestKeepsItsPlace(int minutes, String where, String capacity, String machine) {
    stage.world.stock.setQueueTime(Duration.ofMinutes(minutes));
    stage.submit("vm=", where, capacity, machine);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.kinds()).doesNotContain(Change.Kind.LAUNCH_REFUSED);
  }

  @Test
  void withOtherZonesToTryItLeavesAfterTenMinutes() {
    assertThat(firstRefusal()).contains("10m", "quota");
  }

  @Test
  void inOneZoneItStillFallsBackOnTime() {
    assertThat(firstRefusal("zones=[us-central1-a]")).contains("30m");
    stage.until(() -> stage.kinds().contains(Change.Kind.FALLING_BACK));
    assertThat(stage.history().refusals()).hasSize(1);
  }

  private String firstRefusal(String... overrides) {
    stage.world.stock.setQueueTime(Duration.ofDays(1));
    stage.submit(
        Stream.concat(Stream.of("vm=", "batch.machineType=g2-standard-4"), Stream.of(overrides))
            .toArray(String[]::new));
    stage.until(() -> !stage.history().refusals().isEmpty());
    return stage.history().refusals().get(0).message();
  }

  @Test
  void aDayInEmptyZonesTellsOnlyItsFirstRoundAndEachChangeOfReason() {
    stage.emptyEveryZone();
    stage.submit("policy.capacity=spot");
    stage.pass(Duration.ofDays(1));

    assertThat(stage.history().refusals()).hasSize(3);
    assertThat(stage.history().changes()).hasSizeLessThan(12);
    assertThat(stage.record().search().rounds()).isGreaterThan(200);

    stage.world.stock.setQuota(0);
    stage.world.stock.setAvailable(World.ZONES.get(2), Capacity.SPOT, true);
    stage.pass(Duration.ofHours(1));
    assertThat(stage.history().refusals())
        .last()
        .extracting(change -> change.refusal().reason())
        .isEqualTo(Reason.QUOTA);
  }
}
