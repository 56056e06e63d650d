package dev.respot.sim;

import static dev.respot.sim.Stage.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command.Verb;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Which checkpoint an attempt starts from (rule 6). */
class ResumingTest {
  @AutoClose private final Stage stage = new Stage();
  private final World world = stage.world;

  @Test
  void aCheckpointThatCrashesTheTaskTwiceGivesWayToTheOneBefore() {
    stage.submit("env.BUG=1", "env.BUG_AT=3", "env.BUG_UNTIL=3", "policy.maxFailures=2");

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.resumeSteps()).containsExactly(0L, 2L, 2L, 1L);
    assertThat(stage.record().serial()).as("the healthy VM is reused").isEqualTo(1);
  }

  @Test
  void aTaskWhoseCheckpointsHaveVanishedPausesOnceBeforeStartingOver() {
    stage.submit();
    stage.untilStep(2);
    stage.send(Verb.PAUSE);
    stage.rest();
    world
        .buckets
        .listAll(ROOT)
        .forEach(object -> world.buckets.delete(object.uri(), ObjectStore.ANY));
    world.ledger.saves(ROOT).clear();

    stage.send(Verb.RESUME);
    assertThat(stage.rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.record().note()).contains("had reached step 2", "starts it over");
    stage.send(Verb.RESUME);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void goingBackToAStepHoldsThroughTheNextPreemption() {
    stage.submit("env.STEPS=6");
    stage.untilStep(4);
    stage.send(Verb.PAUSE);
    stage.rest();
    world.ledger.saves(ROOT).tailSet(2L).clear();

    stage.respot.send(Verb.RESUME, Stage.TASK, null, 1L);
    stage.untilStep(2);
    stage.preempt(2);
    stage.running(3);
    assertThat(stage.resumeSteps()).containsExactly(0L, 1L, 2L);
  }

  @Test
  void aFrameworkThatWouldPickATornSaveByItselfPausesTheTask() {
    world.put(ROOT.resolve("checkpoint-5/config.json"), "{}".getBytes(UTF_8), Map.of());
    stage.submit("checkpoints={uri: 'gs://runs/run', layout: huggingface}", "resume=");

    assertThat(stage.rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.record().note())
        .contains("would by itself resume from gs://runs/run/checkpoint-5");
    assertThat(stage.attempts()).isEmpty();
  }

  @Test
  void aSecondLiveTaskMayNotShareTheFolder() {
    stage.submit();
    for (String uri :
        List.of("gs://runs/run", "gs://runs", "gs://runs/run/inner", "gs://runs/run-2")) {
      assertThat(stage.respot.find("other")).isEmpty();
      stage.respot.send(
          Verb.SUBMIT,
          "other",
          "{name: other, command: x, vm: {machineType: e2-small}, zones: us-east4-a, checkpoints: {uri: '"
              + uri
              + "'}}");
      world.time.run(Duration.ofSeconds(5));
    }
    assertThat(stage.respot.find("other")).isPresent();
  }
}
