package dev.respot.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Shape;
import dev.respot.backend.Sighting;
import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Findings;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Zone;
import dev.respot.decide.phase.Pass;
import dev.respot.decide.policy.Cleanup;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import dev.respot.task.Hardware;
import dev.respot.task.Network;
import dev.respot.task.TaskDocument;
import dev.respot.task.TaskId;
import dev.respot.task.Timings;
import dev.respot.task.VmSpec;
import dev.respot.task.keys.TaskFile;
import dev.respot.termination.Reason;
import dev.respot.termination.Report;
import dev.respot.termination.Report.Interruption;
import dev.respot.termination.Report.Phase;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rare orders of events, each as one record and one observation. */
class DeciderTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  private static final Placement PLACE =
      new Placement(new Zone("us-east4-a"), Capacity.SPOT, "", null);
  private static final String FILE =
      "{name: t, command: x, project: project, zones: [us-east4-a, us-east4-b], vm: {machineType: e2-small, count: 3}}";
  private static final TaskRecord TASK =
      TaskRecord.create(
          new TaskId("t", "abcdef"),
          TaskFile.parse(TaskDocument.of("t", FILE, List.of())),
          null,
          "k",
          START);
  private static final Sighting UP = Sighting.of(Presence.UP);
  private static final Sighting GONE = Sighting.of(Presence.ABSENT);

  private static Instant at(int seconds) {
    return START.plusSeconds(seconds);
  }

  private static Launch launch() {
    return Launch.of(
        new Offer(
            new VmSpec(Hardware.of("e2-small"), 3, Network.DEFAULT, null, false),
            PLACE.zone(),
            PLACE.capacity(),
            null,
            null,
            null),
        PLACE.why(),
        START,
        IntStream.range(0, 3)
            .mapToObj(
                slot ->
                    Unit.requested("vm", "project", PLACE, "u" + slot, slot, START)
                        .withSettled(true))
            .toList(),
        3);
  }

  private static TaskRecord troubledSince(int seconds) {
    return TASK.withAttempts(1)
        .withAttempt(
            Attempt.begin(1, launch(), START)
                .withOrdered(true)
                .withStartedAt(START)
                .withTroubleSince(at(seconds)));
  }

  private static Report crash(int member, int seconds) {
    return Report.of("u" + member, member, Phase.ENDED, at(seconds)).withExitCode(1);
  }

  private static Observation seen(
      int seconds, Sighting first, Sighting second, Sighting third, Report... reports) {
    return Observation.at(at(seconds))
        .withSightings(Map.of("u0", first, "u1", second, "u2", third))
        .withReports(
            Stream.of(reports).collect(Collectors.toMap(Report::member, report -> report)));
  }

  private static TaskRecord decide(TaskRecord record, Observation seen) {
    return Decider.decide(
        record, new Pass(seen, "abcdef", new Shape(3, true, null, null), Timings.GOOGLE_CLOUD));
  }

  @Test
  void aLaterPreemptionDoesNotTurnASilentLossIntoThePeersFault() {
    Sighting preempted = GONE.withEnd(Termination.of(Reason.PREEMPTED, at(100), ""));

    assertThat(
            decide(troubledSince(10), seen(110, UP, preempted, GONE, crash(0, 10), crash(1, 10)))
                .attempt()
                .end()
                .reason())
        .isEqualTo(Reason.UNKNOWN);
  }

  @Test
  void aMachineThatIsStillGoingDownIsNotTakenForRestarted() {
    Report shutdown =
        Report.of("u2", 2, Phase.ENDED, at(195)).withInterruption(Interruption.SHUTDOWN);

    assertThat(decide(troubledSince(10), seen(200, UP, UP, UP, shutdown)).attempt().end()).isNull();
    assertThat(
            decide(troubledSince(10), seen(200, UP, UP, UP, shutdown, crash(0, 10)))
                .attempt()
                .end()
                .reason())
        .isEqualTo(Reason.COMMAND_FAILED);
  }

  @Test
  void aMemberWhoseOrdersHadGoneOutranksThePeersThatCrashedOnIt() {
    Report stopped = Report.of("u2", 2, Phase.ENDED, at(9)).withInterruption(Interruption.REVOKED);

    assertThat(
            decide(troubledSince(10), seen(110, UP, UP, UP, stopped, crash(0, 10)))
                .attempt()
                .end()
                .reason())
        .isEqualTo(Reason.UNKNOWN);
  }

  @Test
  void respotsOwnDeleteIsNoCause() {
    TaskRecord record = troubledSince(10);
    Termination failed = Termination.of(Reason.COMMAND_FAILED, at(10), "");
    record =
        Cleanup.abandon(
            record.withAttempt(record.attempt().withEnd(failed).withDetectedAt(at(40))),
            record.attempt(),
            launch().units(),
            Observation.at(at(400)),
            null);
    Sighting deleted = GONE.withEnd(Termination.of(Reason.DELETED, at(410), "").withUntimed(true));
    TaskRecord going = decide(record, seen(410, deleted.withPresence(Presence.STOPPING), UP, UP));

    assertThat(going.attempt().units()).allMatch(unit -> unit.cause() == null);
  }

  @Test
  void aUnitThatWasSettledBeforeItWasUpStillLearnsItsHosts() {
    Sighting twoHosts = UP.withAddresses(List.of("a", "b"));

    assertThat(
            decide(
                    TASK.withNext(launch()),
                    seen(60, twoHosts, twoHosts, twoHosts).withFindings(Findings.NONE))
                .attempt()
                .launch()
                .members())
        .isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyAUnitThatIsStillQueuedIsWithdrawnAtTheLaunchLimit(boolean granted) {
    Sighting pending = Sighting.of(Presence.PENDING).withGranted(granted);

    assertThat(decide(TASK.withNext(launch()), seen(660, pending, UP, UP)).releasing())
        .hasSize(granted ? 0 : 3);
  }
}
