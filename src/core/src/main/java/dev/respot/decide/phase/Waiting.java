package dev.respot.decide.phase;

import dev.respot.decide.policy.Polls;
import dev.respot.decide.policy.ScanOutage;
import dev.respot.deployment.Timings;
import dev.respot.observation.FolderCheck;
import dev.respot.observation.Observation;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import java.time.Instant;
import java.util.Set;
import java.util.stream.Stream;

/** It wants machines, and has requested none. */
record Waiting(TaskRecord record) implements Phase {
  @Override
  public Set<Need> needs(Instant now, Timings timings) {
    return record.folderUnchecked() ? Set.of(Need.FOLDER) : Set.of();
  }

  @Override
  public boolean needsScan(Observation seen, Timings timings) {
    return record.unreadSince() != null;
  }

  @Override
  public TaskRecord step(DecisionContext context) {
    FolderCheck folder = context.seen().folder();
    if (folder == null) {
      return needsScan(context.seen(), context.timings())
          ? ScanOutage.note(record, context.seen())
          : record;
    }
    return folder.conflict() == null
        ? record.withFolderUnchecked(false)
        : record.comingTo(
            TaskState.PAUSED, "Paused, because checkpoints.uri " + folder.conflict() + ".");
  }

  @Override
  public TaskRecord request(DecisionContext context) {
    return record.folderUnchecked()
            || record.isGated()
            || record.mayStillRun()
            || record.budgets().isBackingOff(context.now())
            || ScanOutage.isLong(record, context.seen(), context.timings())
        ? record
        : Launcher.launch(record, context);
  }

  @Override
  public Stream<Instant> nextLooks(Instant now, Timings timings) {
    return Stream.ofNullable(record.unreadSince())
        .map(since -> Polls.next(record, since, now, timings));
  }
}
