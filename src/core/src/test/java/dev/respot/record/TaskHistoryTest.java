package dev.respot.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.record.Change.Kind;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TaskHistoryTest {
  private static final Change FAILED = change(Kind.FAILED, TaskState.FAILED);

  private static Change change(Kind kind, TaskState state) {
    return ChangeBuilder.builder().kind(kind).state(state).build();
  }

  private static Change about(Kind kind, int attempt) {
    Termination end =
        Termination.of(Reason.COMMAND_FAILED, Instant.EPOCH, "")
            .withLastLines(List.of("ValueError: " + attempt));
    return change(kind, TaskState.FAILED)
        .withAttempt(AttemptSummaryBuilder.builder().number(attempt).end(end).build());
  }

  @Test
  void theLastErrorOutlastsAnEarlierAttemptsCorrectionAndAReleaseOfKeptMachines() {
    List<Change> changes =
        List.of(
            about(Kind.ATTEMPT_ENDED, 2),
            about(Kind.REASON_CORRECTED, 1),
            FAILED,
            change(Kind.COMMAND_ACCEPTED, TaskState.FAILED));

    assertThat(TaskHistory.lastErrorIn(changes)).contains("ValueError: 2");
  }

  @ParameterizedTest
  @EnumSource(names = {"COMMAND_ACCEPTED", "LAUNCHING", "LAUNCH_REFUSED"})
  void aTaskThatWentOnAndFailedWithNoAttemptHasNoLastError(Kind goingOn) {
    List<Change> changes =
        List.of(about(Kind.ATTEMPT_ENDED, 1), change(goingOn, TaskState.WAITING), FAILED);

    assertThat(TaskHistory.lastErrorIn(changes)).isEmpty();
  }
}
