package dev.respot.pipeline;

import dev.respot.agent.SignedReports;
import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.deployment.Timings;
import dev.respot.pipeline.Instruction.Batch;
import dev.respot.pipeline.PipelineRecord.Pending;
import dev.respot.pipeline.PipelineStore.Stored;
import dev.respot.ports.Ports;
import dev.respot.reconcile.DamagedRecords;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.record.TaskRecord;
import dev.respot.store.Records.Loaded;
import dev.respot.store.Stores;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Takes a pipeline's saved command to its tasks, a batch at a time. The sweep sees it through to
 * the last of them (rule 2).
 */
public record PipelineAdvance(Ports ports, Settings settings, ReconcileLoop loop) {
  static final String ACCEPTED = "The command was accepted.";

  /** A wait is this share of the time that the pipeline's submit has taken so far. */
  private static final int WAITS_SO_FAR = 8;

  /** Applies the next batch of the pipeline's latest command, if any is left. */
  public void advance(String pipeline) {
    try {
      pipelines().load(pipeline).ifPresent(this::advance);
    } catch (BadInput damaged) {
      DamagedRecords.reportPipeline(ports.log(), pipeline, damaged);
    }
  }

  public void advance(Stored stored) {
    PipelineRecord record = stored.record();
    Pending pending = record.pending();
    Command next = new Command.Advance(record.name());
    if (pending == null) {
      finish(record);
      return;
    }
    try {
      if (pending.done() == 0) {
        ports.store().mark(marker(record));
        stores().receipts().accept(record.lastCommand(), ACCEPTED);
        stores().gates().slots().setLimit(record.name(), record.maxRunning(), record.commands());
      }
      if (pending.batches() > 0 && !apply(record, pending)) {
        retry(next, record);
        return;
      }
      pipelines().save(record.withPending(pending.next()), stored);
    } catch (CloudFault fault) {
      // Until it is in the sweep's index, only a redelivery would make up for a lost timer.
      if (fault.kind() != CloudFault.Kind.CONFLICT
          || ports.store().stat(marker(record)).isEmpty()) {
        throw new CloudFault(CloudFault.Kind.TRANSIENT, fault.getMessage(), fault);
      }
      loop.defer(next);
      return;
    }
    if (pending.next() == null) {
      finish(record);
      stores().gates().wakeQueue(record.name()); // Its limit may have been raised.
    } else {
      ports.send(List.of(next));
    }
  }

  /** A submit waits for the tasks that it replaces to stop, which can take many minutes. */
  void retry(Command command, PipelineRecord record) {
    Timings timings = settings.timings();
    Duration share =
        Duration.between(record.submittedAt(), ports.clock().instant()).dividedBy(WAITS_SO_FAR);
    // Handlers must agree on the period, or their timers would not merge.
    long periods = Long.highestOneBit(Math.max(1, share.dividedBy(timings.contention())));
    loop.defer(
        command,
        Collections.min(List.of(timings.contention().multipliedBy(periods), timings.heartbeat())));
  }

  /** Says whether it is all done. A task that must first stop is not. */
  private boolean apply(PipelineRecord record, Pending pending) {
    Batch batch = pipelines().batch(pending, pending.done()).orElse(null);
    if (batch == null) {
      // Another handler may have finished the command, and tidied up, since the record was read.
      if (pipelines().load(record.name()).filter(now -> now.record().equals(record)).isPresent()) {
        DamagedRecords.reportPipeline(
            ports.log(),
            record.name(),
            new BadInput(
                pending.batch(pending.done())
                    + " is gone, so some tasks miss the pipeline's last command; give it again"));
      }
      return true;
    }
    List<Instruction> instructions = batch.instructions();
    if (instructions.stream().anyMatch(Instruction::starts) && stores().index().isDeleting()) {
      return false;
    }
    Queue<Command> wakes = new ConcurrentLinkedQueue<>();
    List<Boolean> done = ports.fanout().map(instructions, instruction -> apply(instruction, wakes));
    ports.send(List.copyOf(wakes));
    return !done.contains(false);
  }

  private boolean apply(Instruction instruction, Queue<Command> wakes) {
    String task = instruction.request().task().name();
    try {
      Loaded old = stores().records().load(task).orElse(null);
      TaskRecord before = old == null ? null : old.record();
      TaskRecord after =
          Instructions.apply(instruction, before, SignedReports.newKey(), ports.clock().instant());
      if (after != null && !after.equals(before)) {
        loop.save(after, old);
      }
      // After a crash between the save and here, the record is unchanged and may still owe these.
      if (after != null
          && !after.isSettled()
          && (!after.equals(before) || !after.outbox().isEmpty())) {
        stores().index().markActive(after.id(), after.changes());
        wakes.add(Command.Wake.of(task));
      }
      return !Instructions.isOwed(instruction, after);
    } catch (BadInput damaged) {
      DamagedRecords.reportTask(ports.log(), task, damaged);
      return true;
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      return false;
    }
  }

  /** A later command has later batches and a later mark, which stay. */
  private void finish(PipelineRecord record) {
    // Listed first, so that the mark of a task that is resumed during the look stays.
    List<ObjectInfo> markers = ports.store().listAll(paths().activePipeline(record.name()));
    boolean isWatched = new PipelineLimit(ports, settings, loop).enforce(record);
    String later = paths().batches(record.name(), record.commands() + 1, "").name();
    ports
        .fanout()
        .each(
            ports.store().listAll(paths().batches(record.name())).stream()
                .filter(batch -> batch.uri().name().compareTo(later) < 0)
                .toList(),
            batch -> ports.store().delete(batch.uri(), ObjectStore.ANY));
    for (ObjectInfo marker : isWatched ? List.<ObjectInfo>of() : markers) {
      if (marker.uri().name().compareTo(marker(record).name()) <= 0) {
        ports.store().delete(marker.uri(), ObjectStore.ANY);
      }
    }
  }

  private ObjectUri marker(PipelineRecord record) {
    return paths().activePipeline(record.name(), record.commands());
  }

  private Stores stores() {
    return loop.stores();
  }

  private Paths paths() {
    return settings.paths();
  }

  private PipelineStore pipelines() {
    return PipelineStore.of(ports, settings);
  }
}
