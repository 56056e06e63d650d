package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.CloudFault;
import dev.respot.command.Command.Verb;
import dev.respot.record.Change;
import dev.respot.sim.FaultyStore.Access;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a task does while some part of the cloud does not answer for hours. */
class OutagesTest {
  @AutoClose final Stage stage = new Stage();
  private final World world = stage.world;

  @BeforeEach
  void allowIdleMachines() {
    world.maxIdle = Duration.ofDays(2);
  }

  @Test
  void aMachineThatCannotBeSeenIsReportedOnceAndItsTaskGoesOn() {
    stage.submit("env.STEPS=60");
    stage.running(1);
    stage.failLooks();
    stage.pass(Duration.ofHours(1));

    assertThat(stage.history().changes())
        .filteredOn(change -> change.kind() == Change.Kind.LONG_WAIT)
        .singleElement()
        .satisfies(change -> assertThat(change.message()).contains("has not answered", "403"));
    assertThat(stage.respot.queries.view(stage.record()).next()).contains("respot doctor");
    assertThat(world.traced()).contains("looking at run-");
    stage.mendLooks();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(Reason.SUCCEEDED);
  }

  @Test
  void aTaskWhoseReportsCannotBeReadSaysSoAndKeepsItsLimits() {
    stage.submit("env.STEPS=999", "policy.maxRunTime=1h");
    stage.running(1);
    stage.fail(FaultyStore.Access.LIST, "reports/", CloudFault.Kind.DENIED);
    stage.pass(Duration.ofMinutes(20));

    assertThat(stage.history().changes()).extracting(Change::kind).contains(Change.Kind.LONG_WAIT);
    stage.pass(Duration.ofHours(1));
    assertThat(world.units()).isEmpty();
  }

  @Test
  void itsOwnReportOfAFailureIsEnough() {
    stage.submit("env.BUG=1", "env.BUG_AT=2");
    stage.running(1);
    stage.failLooks();
    stage.pass(Duration.ofMinutes(15));

    assertThat(stage.record().state()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons()).containsExactly(Reason.COMMAND_FAILED);
    assertThat(world.units()).isEmpty();
  }

  @Test
  void aCancelGetsThroughAndNothingElseTrainsUntilTheMachineIsSeenToBeGone() {
    stage.submit("env.STEPS=60");
    stage.running(1);
    stage.failLooks();
    world.agents.forEach(ModelAgent::hang);
    stage.send(Verb.CANCEL);
    stage.pass(Duration.ofMinutes(30));
    assertThat(stage.record().state()).isEqualTo(TaskState.CANCELLED);

    assertThat(stage.ask(Verb.SUBMIT, "other", List.of()).refusal())
        .contains("not yet seen to have stopped");
    assertThat(stage.ask(Verb.SUBMIT, Stage.TASK, List.of()).refusal()).isNull();
    stage.pass(Duration.ofHours(1));
    assertThat(stage.record().serial()).isZero();
    stage.mendLooks();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void launchesThatCannotBeSeenDoNotPileUp() {
    stage.failLooks();
    stage.submit();
    stage.pass(Duration.ofHours(5));

    assertThat(world.units()).hasSize(2);
    stage.mendLooks();
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void routineLooksThatFailDoNotSlowTheTopicOfCommands() {
    stage.submit("env.STEPS=60");
    stage.running(1);
    stage.fail(Access.LIST, "/reports/", CloudFault.Kind.TRANSIENT);
    stage.pass(Duration.ofMinutes(30));

    assertThat(stage.respot.messages.nacks).isZero();
    Instant sent = world.time.instant();
    stage.send(Verb.PAUSE);
    assertThat(world.time.instant()).isBefore(sent.plusSeconds(5));
  }

  @Test
  void notificationsWaitForASecretThatIsDeniedForAWhile() {
    ModelWebhook webhook = stage.respot.webhook;
    stage.respot.messages.deliversChanges = true;
    webhook.deniedUntil = world.time.instant().plus(Duration.ofHours(2));
    stage.submit("env.BUG=1");
    stage.rest();
    stage.until(stage.respot::isIdle);

    assertThat(webhook.posts)
        .singleElement()
        .satisfies(post -> assertThat(post.text()).contains("run failed"));
  }

  @Test
  void afterADayTheyAreLoggedInstead() {
    stage.respot.messages.deliversChanges = true;
    stage.respot.webhook.deniedUntil = Instant.MAX;
    stage.submit("env.BUG=1");
    stage.rest();
    stage.until(stage.respot::isIdle);

    assertThat(world.traced()).contains("This was not sent: [respot] run failed");
  }
}
