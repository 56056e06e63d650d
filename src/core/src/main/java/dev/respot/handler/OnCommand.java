package dev.respot.handler;

import dev.respot.admission.Admission;
import dev.respot.admission.Producers;
import dev.respot.agent.SignedReports;
import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.command.Command;
import dev.respot.command.Command.Request;
import dev.respot.command.Command.Verb;
import dev.respot.decide.Commands;
import dev.respot.deployment.Settings;
import dev.respot.pipeline.OnPipeline;
import dev.respot.pipeline.PipelineAdvance;
import dev.respot.pipeline.PipelineCost;
import dev.respot.ports.Ports;
import dev.respot.reconcile.DamagedRecords;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.record.TaskRecord;
import dev.respot.store.Records.Loaded;
import dev.respot.store.Rejections;
import dev.respot.store.Stores;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Handles the commands topic. It throws only to ask for redelivery (rule 9). */
public final class OnCommand {

  private final Ports ports;
  private final Settings settings;
  private final ReconcileLoop loop;
  private final Stores stores;

  public OnCommand(Ports ports, Settings settings) {
    this.ports = ports;
    this.settings = settings;
    this.loop = new ReconcileLoop(ports, settings);
    this.stores = loop.stores();
  }

  public void handle(Message message) {
    Command command;
    try {
      command = Json.read(message.data(), Command.class, "the command");
    } catch (BadInput e) {
      new Rejections(ports, settings.paths())
          .keep(Messages.Topic.COMMANDS, message, e.getMessage());
      return;
    }
    if (command instanceof Request request) {
      answer(request);
    } else if (command instanceof Command.PipelineRequest request) {
      new OnPipeline(ports, settings, loop).answer(request);
    } else if (command instanceof Command.Advance advance) {
      new PipelineAdvance(ports, settings, loop).advance(advance.pipeline());
    } else if (command instanceof Command.Delete delete) {
      new OnDelete(ports, settings, loop).begin(delete);
    } else if (command instanceof Command.AdvanceDeletion advance) {
      new OnDelete(ports, settings, loop).advance(advance.id());
    } else if (command instanceof Command.Wake wake) {
      wake(wake);
    } else if (command instanceof Command.Canary canary) {
      new Canaries(ports, settings.paths()).atCommands(canary);
    } else if (command instanceof Command.Refresh refresh) {
      new CatalogRefresh(ports, settings, stores).run(refresh);
    } else if (command instanceof Command.AskAdvice ask) {
      DamagedRecords.reporting(ports.log(), ask.task(), () -> stores.records().find(ask.task()))
          .ifPresent(record -> new CapacityAdvice(ports, stores).ask(record.spec()));
    } else {
      new Sweep(ports, settings, stores, new Adoptions(ports, settings, loop)).run();
      new CatalogRefresh(ports, settings, stores).scheduleIfDue();
    }
  }

  /**
   * Routine looks share this topic with people's commands, and Pub/Sub slows a whole topic down for
   * a nack. So one that fails gets one more try by a timer, and is then left to the sweep.
   */
  private void wake(Command.Wake wake) {
    try {
      DamagedRecords.reporting(ports.log(), wake.task(), () -> loop.wake(wake));
    } catch (CloudFault fault) {
      ports
          .log()
          .write(
              Log.Severity.WARNING,
              "action_failed",
              fault.getMessage(),
              Map.of("task", wake.task()));
      if (!wake.isFromSweep() && !wake.secondTry()) {
        loop.defer(wake.withSecondTry(true), settings.timings().heartbeat());
      }
    }
  }

  private void answer(Request request) {
    Command.Wake wake = Command.Wake.of(request.task().name());
    try {
      apply(request).ifPresent(saved -> loop.run(saved, wake));
    } catch (BadInput afterTheSave) {
      // Too late to refuse. A wake-up reports the damage, if it is still there.
      loop.defer(wake);
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      loop.defer(request);
    }
  }

  /** The record to go on from, if any. An accepted command's receipt comes from its outbox. */
  private Optional<Loaded> apply(Request request) {
    String task = request.task().name();
    try {
      if (request.verb() == Verb.CHECK && request.document() != null) {
        admission().admit(request, request.document(), TaskFile.parse(request.document()), null);
        stores.receipts().accept(request.id(), "allowed");
        return Optional.empty();
      }
      Loaded old = stores.records().load(task).orElse(null);
      TaskRecord record = old == null ? null : old.record();
      if (isAnswered(request, record)) {
        return Optional.ofNullable(old);
      } else if (request.basis().equals(Request.basisOf(record))) {
        return Optional.of(loop.save(applied(request, record), old));
      }
      refuse(request, "task " + task + " changed before this command arrived; run it again", true);
    } catch (BadInput e) {
      refuse(request, e.getMessage(), false);
    }
    return Optional.empty();
  }

  private void refuse(Request request, String why, boolean isStale) {
    Map<String, String> fields =
        Map.of("task", request.task().name(), "verb", request.verb().name());
    stores.receipts().refuse(request.id(), why, isStale, fields);
  }

  /** The outbox is checked first: a change leaves it only after its receipt is written. */
  private boolean isAnswered(Request request, @Nullable TaskRecord record) {
    return (record != null
            && record.outbox().stream().anyMatch(change -> request.id().equals(change.command())))
        || stores.receipts().has(request.id());
  }

  private TaskRecord applied(Request request, @Nullable TaskRecord record) {
    Instant now = ports.clock().instant();
    TaskDocument document = request.document();
    stores.index().refuseIfBeingDeleted(record);
    if (request.verb() == Verb.RESUME && record != null) {
      new PipelineCost(ports, settings, stores).refuseIfReached(record);
    }
    if (request.verb() == Verb.SUBMIT) {
      if (document == null) {
        throw new BadInput("the command carries no task file");
      }
      TaskSpec written = TaskFile.parse(document);
      return Commands.submit(
              record,
              request,
              admission().admit(request, document, written, null),
              SignedReports.newKey(),
              now)
          .withGate(new Producers(ports, stores).gate(document, written, request.snapshot(), null));
    } else if (record == null) {
      throw new BadInput("there is no task called " + request.task().name());
    } else if (request.verb() == Verb.RESUME && document != null) {
      TaskSpec written = TaskFile.parse(document);
      return Commands.control(
              record, request, admission().admit(request, document, written, record.spec()), now)
          .withGate(
              new Producers(ports, stores)
                  .gate(document, written, request.snapshot(), record.gate()));
    }
    TaskRecord changed = Commands.control(record, request, null, now);
    if (request.verb() == Verb.RESUME) {
      admission().readmit(request, record.spec());
    }
    return changed;
  }

  private Admission admission() {
    return new Admission(ports, settings, stores);
  }
}
