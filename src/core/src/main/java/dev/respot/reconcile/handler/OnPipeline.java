package dev.respot.reconcile.handler;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.decide.Instructions;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.Command.PipelineRequest;
import dev.respot.lifecycle.Instruction;
import dev.respot.lifecycle.Instruction.Batch;
import dev.respot.lifecycle.PipelineRecord;
import dev.respot.lifecycle.PipelineRecord.Pending;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.Paths;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Receipt;
import dev.respot.reconcile.Records.Loaded;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.SignedReports;
import dev.respot.reconcile.loop.ReconcileLoop;
import dev.respot.reconcile.store.Pipelines.Stored;
import dev.respot.reconcile.store.Stores;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Handles commands to pipelines. A command is saved as a whole before any task hears of it, and the
 * sweep sees it through to the last of them (rule 2). The next command waits until then.
 */
record OnPipeline(Ports ports, Settings settings, ReconcileLoop loop) {
  /** Every delivery of a command gets the first one's answer. */
  private record Answer(@Nullable PipelineRecord record, @Nullable String refusal) {}

  void answer(PipelineRequest request) {
    try {
      Stored old = stores().pipelines().load(request.pipeline()).orElse(null);
      PipelineRecord record = old == null ? null : old.record();
      // The record is read first: a command's receipt is written before the record forgets its id.
      if ((record != null && record.lastCommand().equals(request.id()))
          || ports.store().stat(paths().receipt(request.id())).isPresent()) {
        advance(request.pipeline());
      } else if (!request.basis().equals(PipelineRecord.basisOf(record))) {
        refuse(
            request,
            "pipeline " + request.pipeline() + " changed before this command arrived; run it again",
            true);
      } else if (record != null && record.pending() != null) {
        loop.defer(request);
      } else {
        accept(request, old);
      }
    } catch (BadInput damaged) {
      refuse(request, damaged.getMessage(), false);
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      loop.defer(request);
    }
  }

  private void accept(PipelineRequest request, @Nullable Stored old) {
    Answer own;
    try {
      own =
          new Answer(
              new PipelinePlanning(ports, settings, stores(), request)
                  .plan(old == null ? null : old.record()),
              null);
    } catch (BadInput e) {
      own = new Answer(null, e.getMessage());
    }
    ObjectUri uri = paths().receipt(request.id() + ".answer");
    Answer first =
        stores().journal().add(uri, own)
            ? own
            : stores().journal().get(uri, Answer.class).orElse(own);
    if (first.record() == null) {
      refuse(request, requireNonNull(first.refusal()), false);
    } else {
      advance(stores().pipelines().save(first.record(), old));
    }
  }

  private void refuse(PipelineRequest request, String why, boolean isStale) {
    if (stores()
        .journal()
        .add(paths().receipt(request.id()), Receipt.refused(request.id(), why, isStale))) {
      ports
          .log()
          .write(
              Log.Severity.WARNING,
              "command_refused",
              why,
              Map.of("pipeline", request.pipeline(), "verb", request.verb().name()));
    }
  }

  /** Applies the next batch of the pipeline's latest command, if any is left. */
  void advance(String pipeline) {
    try {
      stores().pipelines().load(pipeline).ifPresent(this::advance);
    } catch (BadInput damaged) {
      ports
          .log()
          .write(
              Log.Severity.ERROR,
              "record_damaged",
              damaged.getMessage(),
              Map.of("pipeline", pipeline));
    }
  }

  private void advance(Stored stored) {
    PipelineRecord record = stored.record();
    Pending pending = record.pending();
    Command next = new Command.Advance(record.name());
    if (pending == null) {
      unlist(record);
      return;
    }
    try {
      if (pending.done() == 0) {
        ports
            .store()
            .writeOnce(
                paths().activePipeline(record.name(), record.commands()), new byte[0], Map.of());
        stores()
            .journal()
            .add(
                paths().receipt(record.lastCommand()),
                Receipt.accepted(record.lastCommand(), "The command was accepted."));
        stores().gates().slots().setLimit(record.name(), record.maxRunning(), record.commands());
      }
      if (pending.batches() > 0 && !apply(pending.batch(pending.done()))) {
        loop.defer(next);
        return;
      }
      stores().pipelines().save(record.withPending(pending.next()), stored);
    } catch (CloudFault fault) {
      // Until it is in the sweep's index, only a redelivery would make up for a lost timer.
      if (fault.kind() != CloudFault.Kind.CONFLICT
          || ports
              .store()
              .stat(paths().activePipeline(record.name(), record.commands()))
              .isEmpty()) {
        throw new CloudFault(CloudFault.Kind.TRANSIENT, fault.getMessage(), fault);
      }
      loop.defer(next);
      return;
    }
    if (pending.next() == null) {
      unlist(record);
      stores().gates().wakeQueue(record.name()); // Its limit may have been raised.
    } else {
      publish(List.of(next));
    }
  }

  /** Says whether it is all done. A task that must first stop is not. */
  private boolean apply(ObjectUri uri) {
    List<Instruction> instructions =
        stores()
            .journal()
            .get(uri, Batch.class)
            .orElseThrow(() -> new BadInput(uri + " is gone"))
            .instructions();
    Queue<Command> wakes = new ConcurrentLinkedQueue<>();
    List<Boolean> done = ports.fanout().map(instructions, instruction -> apply(instruction, wakes));
    publish(List.copyOf(wakes));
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
        ports
            .store()
            .writeOnce(
                paths().active(after.id()).resolve(Long.toString(after.changes())),
                new byte[0],
                Map.of());
        wakes.add(Command.Wake.of(task));
      }
      return !Instructions.isOwed(instruction, after);
    } catch (BadInput damaged) {
      ports
          .log()
          .write(Log.Severity.ERROR, "record_damaged", damaged.getMessage(), Map.of("task", task));
      return true;
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      return false;
    }
  }

  /** A later command has a later mark, which stays. */
  private void unlist(PipelineRecord record) {
    for (ObjectInfo marker : ports.store().listAll(paths().activePipeline(record.name()))) {
      if (marker
              .uri()
              .name()
              .compareTo(paths().activePipeline(record.name(), record.commands()).name())
          <= 0) {
        ports.store().delete(marker.uri(), ObjectStore.ANY);
      }
    }
  }

  private void publish(List<Command> commands) {
    if (!commands.isEmpty()) {
      ports
          .messages()
          .publish(
              Messages.Topic.COMMANDS,
              commands.stream()
                  .map(command -> new Message(Json.bytes(command), Map.of()))
                  .toList());
    }
  }

  private Stores stores() {
    return loop.stores();
  }

  private Paths paths() {
    return settings.paths();
  }
}
