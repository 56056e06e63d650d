package dev.respot.sim;

import static dev.respot.termination.Reason.COMMAND_FAILED;
import static dev.respot.termination.Reason.HOST_ERROR;
import static dev.respot.termination.Reason.MAINTENANCE;
import static dev.respot.termination.Reason.OUT_OF_MEMORY;
import static dev.respot.termination.Reason.PREEMPTED;
import static dev.respot.termination.Reason.STALLED;
import static dev.respot.termination.Reason.STOPPED;
import static dev.respot.termination.Reason.SUCCEEDED;
import static dev.respot.termination.Reason.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Unit;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.command.Command.Verb;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Budgets;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Why attempts end and what follows: the ways in which other tools have been seen to go wrong. */
class ReasonsTest {
  @AutoClose private final Stage stage = new Stage();
  private final World world = stage.world;

  @Test
  void outOfMemoryIsNoPreemptionAndIsNeverRerunOnTheSameSize() {
    stage.submit("env.BUG=OOM", "policy.maxFailures=5", "vm.largerMachineTypes=[a2-highgpu-2g]");

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons()).containsExactly(OUT_OF_MEMORY, OUT_OF_MEMORY);
    assertThat(stage.attempts())
        .extracting(AttemptSummary::machine)
        .containsExactly("a2-highgpu-1g", "a2-highgpu-2g");
  }

  @Test
  void aRecordedSuccessBeatsALaterPreemption() {
    world.loses = message -> message.attributes().containsKey("objectId");
    stage.submit();
    Unit unit = stage.running(1).get(0);
    stage.untilStep(4);
    world.time.run(Duration.ofSeconds(9));
    world.preempt(unit.name());

    assertThat(world.ledger.happenedTo(unit.name())).containsExactly(PREEMPTED);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(SUCCEEDED);
  }

  @Test
  void attemptsThatMakeNoProgressBackOffAndThenStop() {
    stage.submit("policy.maxPreemptionsWithoutProgress=5", "policy.capacity=spot");
    IntStream.rangeClosed(1, 5).forEach(stage::preempt);

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    List<AttemptSummary> attempts = stage.attempts();
    assertThat(Duration.between(attempts.get(0).end().at(), attempts.get(1).requestedAt()))
        .isLessThan(Duration.ofSeconds(3));
    assertThat(Duration.between(attempts.get(3).end().at(), attempts.get(4).requestedAt()))
        .isGreaterThan(Duration.ofSeconds(40));
  }

  @Test
  void lateEvidenceCorrectsAnUnknownEndAndItsBudget() {
    stage.submit();
    Unit unit = stage.running(1).get(0);
    Instant at = world.time.instant();
    world.compute.stopSilently(VmName.of(unit));
    stage.running(2);
    assertThat(stage.reasons()).containsExactly(UNKNOWN);

    world.announce(Stage.entry(unit, PREEMPTED, at));
    stage.until(() -> stage.reasons().contains(PREEMPTED));
    assertThat(stage.record().budgets())
        .extracting(Budgets::preemptions, Budgets::faults)
        .containsExactly(1, 0);
  }

  @Test
  void hostErrorsAndMaintenanceAreRetriedOnOnDemandMachinesToo() {
    stage.submit("policy.capacity=on-demand");
    stage.end(1, Compute.SystemEnd.HOST_ERROR);
    stage.end(2, Compute.SystemEnd.MAINTENANCE);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(HOST_ERROR, MAINTENANCE, SUCCEEDED);
    assertThat(stage.attempts()).allMatch(attempt -> attempt.capacity() == Capacity.ON_DEMAND);
  }

  @Test
  void apiErrorsNeverRelaunchAHealthyJob() {
    stage.submit("env.STEPS=800");
    stage.running(1);
    world.random.turnOn(Fault.CALL_REFUSED_429_403_OR_503, Fault.REPLY_LOST);
    world.time.run(Duration.ofHours(19));

    assertThat(world.random.fired.get(Fault.CALL_REFUSED_429_403_OR_503)).isGreaterThan(50);
    assertThat(stage.record().serial()).isEqualTo(1);
    assertThat(stage.record().state()).isEqualTo(TaskState.RUNNING);
  }

  @Test
  void anOldAttemptsEventChangesNothing() {
    stage.submit();
    Unit first = stage.running(1).get(0);
    world.preempt(first.name());
    Unit second = stage.running(2).get(0);
    world.announce(Stage.entry(first, PREEMPTED, world.time.instant()));
    world.announce(Stage.entry(second.withMachineId("7"), PREEMPTED, world.time.instant()));
    world.announce(Stage.entry(second, PREEMPTED, VirtualTime.START));

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, SUCCEEDED);
  }

  @Test
  void preemptionsFaultsAndBugsHaveSeparateBudgets() {
    stage.submit(
        "env.STEPS=9", "env.BUG=1", "env.BUG_AT=6", "policy.maxFaults=1", "policy.capacity=spot");
    for (int attempt = 1; attempt <= 4; attempt++) {
      stage.untilStep(attempt);
      stage.end(
          attempt, attempt % 2 == 0 ? Compute.SystemEnd.HOST_ERROR : Compute.SystemEnd.PREEMPTED);
    }

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons())
        .containsExactly(PREEMPTED, HOST_ERROR, PREEMPTED, HOST_ERROR, COMMAND_FAILED);
  }

  @Test
  void anExitCodeMarkedForRetryIsAFaultAndNotABug() {
    stage.submit("env.BUG=75", "policy.retryExitCodes=[75]", "policy.maxFaults=2");

    assertThat(stage.rest()).isEqualTo(TaskState.FAILED);
    assertThat(stage.reasons()).containsExactly(COMMAND_FAILED, COMMAND_FAILED, COMMAND_FAILED);
    assertThat(stage.record().note()).contains("policy.maxFaults");
  }

  @Test
  void aPreemptionAtBootCarriesTheCheckpointForward() {
    stage.submit();
    stage.untilStep(2);
    world.loses = message -> true;
    world.preempt(stage.record().attempt().units().get(0).name());
    world.loses = message -> false;
    stage.until(() -> stage.record().next() != null);
    String booting = stage.record().next().units().get(0).name();
    world.time.runUntil(
        Duration.ofMinutes(1),
        () ->
            world.compute.all().stream()
                .anyMatch(
                    vm -> vm.name().name().equals(booting) && vm.status() == Vm.Status.RUNNING));
    world.preempt(booting);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(PREEMPTED, PREEMPTED, SUCCEEDED);
    assertThat(stage.attempts().get(1).startedAt()).isNull();
    assertThat(stage.resumeSteps()).endsWith(2L);
  }

  @ParameterizedTest
  @CsvSource({"false, COMMAND_FAILED", "true, PREEMPTED"})
  void theSameFailedExitIsTheUsersAloneAndAPreemptionBesideTheCloudsWord(
      boolean preempted, Reason reason) {
    stage.submit("env.BUG=1", "env.BUG_UNTIL=1");
    Unit unit = stage.running(1).get(0);
    stage.until(() -> stage.record().attempt().troubleSince() != null);
    world.time.run(Duration.ofSeconds(10));
    if (preempted) {
      world.preempt(unit.name());
    }

    assertThat(stage.rest()).isEqualTo(preempted ? TaskState.SUCCEEDED : TaskState.FAILED);
    assertThat(stage.reasons()).startsWith(reason);
  }

  @ParameterizedTest
  @CsvSource({"false, 0, 3", "true, 3, 125"})
  void detectionTakesSecondsByEventAndASweepWithoutAndIsRecorded(
      boolean eventsLost, int leastSeconds, int mostSeconds) {
    stage.submit();
    stage.untilStep(1);
    world.loses = message -> eventsLost && !new String(message.data(), UTF_8).contains("\"type\"");
    stage.preempt(1);
    stage.running(2);

    AttemptSummary first = stage.attempts().get(0);
    assertThat(Duration.between(first.end().at(), first.detectedAt()))
        .isBetween(Duration.ofSeconds(leastSeconds), Duration.ofSeconds(mostSeconds));
  }

  @Test
  void aCancelDuringRecoveryDeletesWhatWasBeingMade() {
    stage.submit();
    stage.preempt(1);
    stage.until(() -> stage.record().next() != null);
    stage.send(Verb.CANCEL);

    assertThat(stage.rest()).isEqualTo(TaskState.CANCELLED);
    assertThat(stage.record().serial()).isEqualTo(2);
    assertThat(stage.reasons()).containsExactly(PREEMPTED);
  }

  @ParameterizedTest
  @CsvSource({"pause, PAUSED", "relaunch, SUCCEEDED"})
  void aPersonsStopRelaunchesOnlyIfTheTaskSaysSo(String onStop, TaskState state) {
    stage.submit("policy.onStop=" + onStop);
    world.compute.stop(VmName.of(stage.running(1).get(0)), "user");

    assertThat(stage.rest()).isEqualTo(state);
    assertThat(stage.reasons()).startsWith(STOPPED);
    assertThat(world.buckets.stat(stage.respot.settings.paths().manifest(stage.record().id(), 1)))
        .isPresent();
  }

  @Test
  void duplicateForeignAndMalformedEventsAreAcknowledged() {
    stage.submit();
    Unit unit = stage.running(1).get(0);
    world.preempt(unit.name());
    for (int i = 0; i < 5; i++) {
      world.announce(Stage.entry(unit, PREEMPTED, world.time.instant()));
      world.announce(
          Stage.entry(unit.withName("another-clusters-node"), PREEMPTED, world.time.instant()));
      stage.respot.messages.publish(Messages.Topic.EVENTS, new Message(new byte[] {'{'}, Map.of()));
    }

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.respot.messages.nacks).isZero();
    assertThat(stage.record().serial()).isEqualTo(2);
    assertThat(world.buckets.listAll(stage.respot.settings.paths().rejected())).hasSize(1);
  }

  @Test
  void aSilentAgentAndACommandThatStopsSavingHaveBothStalled() {
    stage.submit("env.BUG=HANG", "env.BUG_UNTIL=1", "policy.noCheckpointFor=20m");
    stage.running(2);
    world.agents.forEach(ModelAgent::hang);

    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.reasons()).containsExactly(STALLED, STALLED, SUCCEEDED);
    assertThat(stage.attempts().get(0).end().evidence()).contains("no new checkpoint for 20m");
    assertThat(stage.attempts().get(1).end().evidence()).contains("no heartbeat");
  }

  @Test
  void aSubmitWhoseHandlerDiesIsNeverForgotten() {
    for (long seed = 0; seed < 150; seed++) {
      try (Stage shaky = new Stage(seed)) {
        shaky.world.random.turnOn(
            Fault.CRASH, Fault.REPLY_LOST, Fault.CALL_REFUSED_429_403_OR_503, Fault.WRITE_LIMIT);
        shaky.world.loses = message -> new String(message.data(), UTF_8).contains("\"markers\":[]");
        shaky.submit();
        shaky.world.time.run(Duration.ofMinutes(1));
        shaky.world.random.calm();
        shaky.until(() -> shaky.record().serial() > 0);

        assertThat(shaky.world.buckets.listAll(shaky.respot.settings.paths().active()))
            .isNotEmpty();
      }
    }
  }

  @Test
  void aMachineIsAskedToGoOnceAndNotAtEveryEntryThatTheRequestLogs() {
    stage.submit();
    Unit unit = stage.running(1).get(0);
    stage.rest();

    assertThat(world.compute.operations().on(VmName.of(unit)))
        .filteredOn(each -> each.type().equals("delete"))
        .hasSize(1);
  }
}
