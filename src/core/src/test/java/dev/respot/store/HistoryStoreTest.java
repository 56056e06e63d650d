package dev.respot.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Bucket;
import dev.respot.deployment.Deployment;
import dev.respot.deployment.Paths;
import dev.respot.ports.PortsBuilder;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryStoreTest {
  private static final Paths PATHS = new Paths(new Deployment("a-project", "respot"));

  private final Bucket bucket = new Bucket();
  private final HistoryStore history =
      new HistoryStore(
          PortsBuilder.builder().store(bucket).messages((topic, messages) -> {}).build(), PATHS);
  private final TaskRecord start =
      TaskRecord.create(
          new TaskId("t", "abcdef"),
          TaskFile.parse(TaskDocument.of("t.yaml", "{name: t, command: c, gpus: L4}", List.of())),
          null,
          "key",
          Instant.EPOCH);

  private TaskRecord changedAt(int second) {
    return start.emit(Change.Kind.PAUSED, Instant.ofEpochSecond(second), "Paused.");
  }

  @Test
  void whatIsInTheHistoryIsNotDeliveredAgain() {
    history.append(changedAt(1).outbox());

    assertThat(history.withoutDelivered(changedAt(1)).outbox()).isEmpty();
  }

  @Test
  void aRecordThatWasRestoredStillDeliversItsNewChanges() {
    history.append(changedAt(1).outbox());

    assertThat(history.withoutDelivered(changedAt(2)).outbox()).isEqualTo(changedAt(2).outbox());
  }
}
