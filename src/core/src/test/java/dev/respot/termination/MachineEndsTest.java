package dev.respot.termination;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class MachineEndsTest {
  private static TerminationRecord entry(int minute, Reason reason, String operation) {
    Instant at = Instant.EPOCH.plusSeconds(60L * minute);
    Termination end =
        reason == null ? null : Termination.of(reason, at, "").withOperation(operation);
    return new TerminationRecord(at, "p", "z", "vm", "1", null, null, end);
  }

  private static TerminationRecord start(int minute) {
    return entry(minute, null, null);
  }

  private static TerminationRecord attempt(
      int number, int minute, Reason reason, String operation) {
    return entry(minute, reason, operation).withTask("t").withAttempt(number);
  }

  private static List<Reason> fold(TerminationRecord... terminationRecords) {
    List<TerminationRecord> shuffled = new ArrayList<>(List.of(terminationRecords));
    Collections.reverse(shuffled);
    return MachineEnds.fold(shuffled).stream().map(end -> end.end().reason()).toList();
  }

  @Test
  void theEntriesOfOneOperationAreOneEnd() {
    assertThat(fold(entry(0, Reason.STOPPED, "a"), entry(1, Reason.STOPPED, "a")))
        .containsExactly(Reason.STOPPED);
  }

  @Test
  void aStopOfAPreemptedMachineIsNoNewEndUntilItHasStartedAgain() {
    assertThat(
            fold(
                entry(0, Reason.PREEMPTED, "a"),
                entry(900, Reason.STOPPED, "b"),
                start(901),
                entry(902, Reason.STOPPED, "c")))
        .containsExactly(Reason.PREEMPTED, Reason.STOPPED);
  }

  @Test
  void oneMachineCanBePreemptedManyTimes() {
    assertThat(fold(entry(0, Reason.PREEMPTED, "a"), entry(1, Reason.PREEMPTED, "b"))).hasSize(2);
  }

  @Test
  void theNoticeTheEntryAndRespotsDeleteAreOneEnd() {
    assertThat(
            fold(
                attempt(1, 0, Reason.PREEMPTED, null),
                entry(1, Reason.PREEMPTED, "a"),
                entry(2, Reason.DELETED, "b")))
        .containsExactly(Reason.PREEMPTED);
  }

  @Test
  void aReusedMachineHasAnEndForEachAttempt() {
    assertThat(
            fold(
                attempt(1, 0, Reason.COMMAND_FAILED, null),
                entry(1, Reason.STOPPED, "a"),
                attempt(2, 1, Reason.STOPPED, "a")))
        .containsExactly(Reason.COMMAND_FAILED, Reason.STOPPED);
  }

  @Test
  void aLateEntryExplainsAnUnknownEnd() {
    assertThat(
            fold(
                entry(0, Reason.HOST_ERROR, "a"),
                attempt(1, 9, Reason.UNKNOWN, null),
                attempt(1, 0, Reason.HOST_ERROR, "a")))
        .containsExactly(Reason.HOST_ERROR);
  }
}
