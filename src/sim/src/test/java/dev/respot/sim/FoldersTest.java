package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.command.Command.Verb;
import dev.respot.record.TaskRecord;
import dev.respot.sim.FaultyStore.Access;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Rule 6: two live tasks never share a checkpoint folder. */
class FoldersTest {
  private static final List<String> LONG = List.of("env.STEPS=99");

  @AutoClose final Stage stage = new Stage();

  @Test
  void aResumeMayNotTakeOverALiveTasksFolder() {
    stage.submit("env.BUG=1");
    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.ask(Verb.SUBMIT, "other", LONG).refusal()).isNull();

    assertThat(stage.ask(Verb.RESUME, Stage.TASK, null).refusal()).contains("task other");
  }

  @Test
  void aResumeMustStillBeAllowed() {
    stage.submit("env.BUG=1");
    stage.rest();
    TaskRecord failed = stage.record();
    TaskSpec spec =
        failed.spec().withServiceAccount("once-allowed@simulated.iam.gserviceaccount.com");
    stage.world.put(
        stage.respot.settings.paths().record(Stage.TASK),
        Json.bytes(failed.withSpec(spec)),
        Map.of());

    assertThat(stage.ask(Verb.RESUME, Stage.TASK, null).refusal())
        .contains("once-allowed", "allowed_service_accounts");
  }

  @Test
  void ofTwoSubmitsThatRaceTheLaterPausesAndCanGoOnOnceTheOtherHasEnded() {
    stage.before(Access.WRITE, "tasks/run.json", () -> stage.ask(Verb.SUBMIT, "other", LONG));
    stage.submit();
    stage.pass(Duration.ofMinutes(10));

    assertThat(stage.respot.find("other").orElseThrow().state()).isEqualTo(TaskState.RUNNING);
    assertThat(stage.record().state()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.record().note()).contains("task other");
    assertThat(stage.record().serial()).isZero();

    stage.ask(Verb.CANCEL, "other", null);
    stage.pass(Duration.ofMinutes(5));
    stage.send(Verb.RESUME);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void aSubmitThatComesTwiceIsNotBothAppliedAndRefused() {
    stage.before(
        Access.WRITE,
        "tasks/run.json",
        () -> {
          stage.ask(Verb.SUBMIT, "other", LONG);
          stage.pass(Duration.ofSeconds(5));
          stage.respot.messages.publish(
              Topic.COMMANDS, new Message(Json.bytes(stage.respot.sent.get(0)), Map.of()));
          stage.pass(Duration.ofSeconds(5));
        });

    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of()).refusal()).isNull();
    assertThat(stage.record().state()).isEqualTo(TaskState.PAUSED);
  }

  @Test
  void hundredsOfFinishedTasksDoNotHideALiveOneAndLeaveFewEntries() {
    for (int i = 0; i < 205; i++) {
      stage.ask(Verb.SUBMIT, "a" + i, LONG);
      stage.ask(Verb.CANCEL, "a" + i, null);
    }
    assertThat(stage.ask(Verb.SUBMIT, "y", LONG).refusal()).isNull();

    assertThat(stage.ask(Verb.SUBMIT, "z", LONG).refusal()).contains("task y");
    assertThat(
            stage.world.buckets.listAll(
                stage.respot.settings.deployment().stateBucket().resolve("folders/")))
        .hasSizeLessThan(4);
  }
}
