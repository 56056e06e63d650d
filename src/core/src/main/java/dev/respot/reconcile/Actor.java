package dev.respot.reconcile;

import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Log;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.TaskRecord.Abandoned;
import dev.respot.placement.Refusal;
import dev.respot.task.MachineSpec;
import dev.respot.task.TaskId;
import dev.respot.termination.Reason;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes the cloud match a saved record. Every action is safe to repeat, and one that fails holds up
 * no other. An actor lasts for one wake-up, in which it does nothing twice.
 */
final class Actor {
  private final Ports ports;
  private final Settings settings;
  private final Set<String> done = ConcurrentHashMap.newKeySet();
  private final Map<String, Refusal> refusals = new ConcurrentHashMap<>();
  private Command.@Nullable Told told;
  private volatile boolean incomplete;

  Actor(Ports ports, Settings settings, Command.@Nullable Told told) {
    this.ports = ports;
    this.settings = settings;
    this.told = told;
  }

  /** The cloud's immediate refusals so far, which no sighting would show. */
  Map<String, Refusal> refusals() {
    return Map.copyOf(refusals);
  }

  Command.@Nullable Told told() {
    return told;
  }

  /** Something failed, and wants another try soon. */
  boolean isIncomplete() {
    return incomplete;
  }

  /** The record without the changes that are known to have been told. */
  TaskRecord withoutTold(TaskRecord record) {
    List<Change> outbox = record.outbox();
    for (int i = outbox.size() - 1; i >= 0; i--) {
      if (place(outbox.get(i)).equals(told)) {
        return record.withOutbox(List.copyOf(outbox.subList(i + 1, outbox.size())));
      }
    }
    return record;
  }

  void act(TaskRecord record, Observation seen) {
    Launch next = record.next();
    if (next != null) {
      List<Unit> unseen = next.units().stream().filter(unit -> isUnsettled(unit, seen)).toList();
      ports.fanout().each(unseen, unit -> ensure(record, record.spec().machine(), unit));
    }
    attempt(record, () -> giveOrders(record, seen));
    ports.fanout().each(record.releasing(), abandoned -> release(record, abandoned, seen));
    attempt(record, () -> tell(withoutTold(record).outbox()));
  }

  /** Runs an action whose failure only calls for another try. */
  void attempt(TaskRecord record, Runnable action) {
    try {
      action.run();
    } catch (CloudFault fault) {
      failed(record, fault.getMessage(), fault.kind() == CloudFault.Kind.CONFLICT);
    }
  }

  private static boolean isUnsettled(Unit unit, Observation seen) {
    return !unit.settled() && !seen.of(unit).showsRequest();
  }

  private void ensure(TaskRecord record, MachineSpec spec, Unit unit) {
    if (!done.add("ensure " + unit.name())) {
      return;
    }
    // A unit left over from an earlier task of this name must not see this task's orders.
    TaskId owner =
        UnitName.parse(unit.name(), settings.deployment()).map(UnitName::task).orElse(record.id());
    Outcome outcome =
        ports
            .backends()
            .of(spec)
            .ensure(unit, settings.boot(record.withId(owner), unit.capacity()));
    if (outcome instanceof Outcome.Refused refused) {
      refusals.put(unit.name(), refused.refusal());
    } else if (outcome instanceof Outcome.Unknown unknown) {
      failed(record, "creating " + unit.name() + ": " + unknown.why(), false);
    } else if (ports
        .clock()
        .instant()
        .isAfter(unit.requestedAt().plus(settings.timings().launchLimit()))) {
      // The cloud knows the request. If it still shows nothing of it, the unit came and went.
      refusals.put(unit.name(), Refusal.inZone(Reason.NO_CAPACITY, "the request left no trace"));
    }
  }

  private void giveOrders(TaskRecord record, Observation seen) {
    Attempt attempt = record.attempt();
    if (attempt != null && attempt.ordered() && seen.ordersSequence() < attempt.ordersSequence()) {
      new Advancing(ports.store(), settings.paths().orders(record.id()))
          .advanceTo(
              attempt.ordersSequence(),
              Orders.of(record, attempt, ports.backends().of(record.spec().machine()), settings));
    }
  }

  private void release(TaskRecord record, Abandoned abandoned, Observation seen) {
    Unit unit = abandoned.unit();
    if (abandoned.request() != null) {
      // Rule 1: the request may be on its way, and only repeating it can settle that.
      ensure(record, abandoned.request(), unit);
    } else if (seen.now().equals(abandoned.askedAt()) && done.add("release " + unit.name())) {
      Outcome outcome = ports.backends().named(unit.backend()).release(unit);
      if (outcome instanceof Outcome.Refused refused) {
        String message = "deleting " + unit.name() + ": " + refused.refusal().detail();
        ports.log().write(Log.Severity.ERROR, "release_refused", message, fields(record));
      }
    }
  }

  private void tell(List<Change> changes) {
    if (!changes.isEmpty()) {
      new Outbox(ports, settings.paths()).tell(changes);
      told = place(changes.get(changes.size() - 1));
    }
  }

  private static Command.Told place(Change change) {
    return new Command.Told(change.uid(), change.sequence());
  }

  private void failed(TaskRecord record, String why, boolean expected) {
    incomplete = true;
    if (!expected) {
      ports.log().write(Log.Severity.WARNING, "action_failed", why, fields(record));
    }
  }

  private static Map<String, String> fields(TaskRecord record) {
    return Map.of("task", record.id().name());
  }
}
