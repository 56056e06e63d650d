package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class LongLifeIT {
  @Test
  void aTaskThatMakesProgressOutlivesTenThousandPreemptionsInARecordThatDoesNotGrow() {
    try (Stage stage = new Stage()) {
      World world = stage.world;
      ObjectUri record = stage.respot.settings.paths().record(Stage.TASK);
      // Timers alone carry it, which keeps the run short.
      world.loses =
          message ->
              !new String(message.data(), UTF_8).matches(".*(\"type\"|instances.preempted).*");
      stage.submit("env.STEPS=10001", "env.STEP_SECONDS=10", "policy.capacity=spot");
      Map<Integer, String> records = new HashMap<>();
      for (int step = 1; step <= 10_000; step++) {
        long saved = step;
        world.time.runUntil(
            Duration.ofHours(1), () -> world.ledger.saves(Stage.ROOT).contains(saved));
        world
            .buckets
            .listAll(Stage.ROOT.resolve("step-" + (step - 1) + "/"))
            .forEach(old -> world.buckets.delete(old.uri(), ObjectStore.ANY));
        if (step == 100 || step == 10_000) {
          records.put(step, new String(world.buckets.read(record).orElseThrow().bytes(), UTF_8));
        }
        world.preempt(world.units().get(world.units().size() - 1));
      }

      assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
      assertThat(stage.record().budgets().preemptions()).isEqualTo(10_000);
      // Counters gain digits; nothing else may grow.
      UnaryOperator<String> shape =
          json -> json.replaceAll("\"(PT|20)[^\"]*\"|[0-9a-f]{8,}|\\d+", "0");
      assertThat(shape.apply(records.get(10_000)))
          .as(records.get(100))
          .hasSizeLessThanOrEqualTo(shape.apply(records.get(100)).length());
    }
  }
}
