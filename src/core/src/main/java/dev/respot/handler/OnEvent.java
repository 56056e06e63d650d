package dev.respot.handler;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.UnitName;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.command.Receipt;
import dev.respot.deployment.Settings;
import dev.respot.ports.Ports;
import dev.respot.reconcile.DamagedRecords;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.store.Rejections;
import dev.respot.task.TaskName;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.MachineEvent.Kind;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Handles the events topic. It throws only to ask for redelivery (rule 9). */
public final class OnEvent {

  private static final Pattern RECEIPT_ID = Pattern.compile("[-a-z0-9]{1,64}/\\d{1,9}");

  private final Ports ports;
  private final Settings settings;
  private final Function<Message, MachineEvent> decoder;
  private final ReconcileLoop loop;
  private final Adoptions adoptions;

  /** The decoder knows Google's payloads. What it cannot read is an unreadable event. */
  public OnEvent(Ports ports, Settings settings, Function<Message, MachineEvent> decoder) {
    this.ports = ports;
    this.settings = settings;
    this.decoder = decoder;
    this.loop = new ReconcileLoop(ports, settings);
    this.adoptions = new Adoptions(ports, settings, loop);
  }

  public void handle(Message message) {
    String canary = message.attributes().get(Canaries.ATTRIBUTE);
    Optional<String> reporter = reportingTask(message.attributes());
    if (canary != null && Command.ID.matcher(canary).matches()) {
      new Canaries(ports, settings.paths()).atEvents(canary);
    } else if (reporter.isPresent()) {
      wake(reporter.get(), null);
    } else {
      String outcome = handle(decoder.apply(message), message);
      String receipt = message.attributes().getOrDefault(Receipt.ATTRIBUTE, "");
      if (RECEIPT_ID.matcher(receipt).matches()) {
        loop.stores().receipts().accept(receipt, outcome);
      }
    }
  }

  /** What {@link #handle} would do with the event, and why. Nothing is changed. */
  public String rehearse(MachineEvent event) {
    Optional<String> task = taskOf(event);
    if (event.kind() == Kind.UNREADABLE) {
      return "would be kept among the rejected events";
    } else if (event.kind() == Kind.OTHER || (task.isEmpty() && event.end() == null)) {
      return "would change no task: it tells of no end";
    } else if (task.isEmpty()) {
      return adoptions.claims(requireNonNullElse(event.project(), ""), event).isEmpty()
          ? "would be recorded, and change no task: the machine is unmanaged"
          : "would be recorded; the VM has the label respot=keep-alive, and is started again unless its task was cancelled";
    }
    TaskRecord record = loop.stores().records().find(task.get()).orElse(null);
    if (record == null) {
      return "would be recorded, and change no task: there is no task " + task.get();
    }
    List<String> steps =
        loop.rehearse(record, event).outbox().stream()
            .filter(change -> !record.outbox().contains(change))
            .map(Change::message)
            .toList();
    if (!steps.isEmpty()) {
      return "would wake task " + task.get() + ": " + String.join(" ", steps);
    }
    boolean fits = record.units().stream().anyMatch(unit -> unit.fits(event));
    return "would leave task %s as it is: %s"
        .formatted(
            task.get(),
            fits
                ? "the cloud does not show that machine to have ended"
                : "the machine's id and the time fit none of its current machines");
  }

  private String handle(MachineEvent event, Message message) {
    if (event.kind() == Kind.UNREADABLE) {
      new Rejections(ports, settings.paths()).keep(Messages.Topic.EVENTS, message, event.meaning());
      return "kept among the rejected events";
    } else if (event.kind() == Kind.OTHER) {
      return "left alone";
    }
    Optional<String> task =
        taskOf(event)
            .or(
                () ->
                    adoptions.adopt(requireNonNullElse(event.project(), ""), event).stream()
                        .findFirst());
    // That its own request has begun tells a task nothing.
    boolean isEcho = settings.deployment().functionAccount().equals(event.begunBy());
    // The relaunch comes first. If recording then fails, the message comes again.
    Optional<TaskRecord> record = task.filter(any -> !isEcho).flatMap(name -> wake(name, event));
    if (event.kind() != Kind.CHANGED) {
      loop.stores().terminations().addEvent(event, task.orElse(null));
    }
    String done = event.end() == null ? "noted" : "recorded";
    return record
        .map(
            woken ->
                "%s; task %s is %s: %s".formatted(done, task.get(), woken.state(), woken.note()))
        .orElse(done + (task.isEmpty() ? " for an unmanaged machine" : " for task " + task.get()));
  }

  private Optional<TaskRecord> wake(String task, @Nullable MachineEvent event) {
    Command.Wake wake = Command.Wake.of(task).withEvent(event);
    return DamagedRecords.reporting(ports.log(), task, () -> loop.wake(wake));
  }

  private Optional<String> taskOf(MachineEvent event) {
    return UnitName.parse(
            event.job() != null ? event.job() : event.machine(), settings.deployment())
        .map(name -> name.task().name())
        .or(() -> adoptions.taskOf(event));
  }

  /** The task whose agent wrote the object that a bucket notification tells of. */
  private Optional<String> reportingTask(Map<String, String> attributes) {
    ObjectUri reports = settings.paths().reports();
    String object = attributes.getOrDefault("objectId", "");
    if (!reports.bucket().equals(attributes.get("bucketId"))
        || !object.startsWith(reports.name())) {
      return Optional.empty();
    }
    return Optional.of(object.substring(reports.name().length()).split("/", 2)[0])
        .filter(TaskName::isValid);
  }
}
