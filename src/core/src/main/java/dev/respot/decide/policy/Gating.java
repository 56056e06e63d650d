package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;

import dev.respot.observation.GateView;
import dev.respot.observation.GateView.Slots;
import dev.respot.record.Change.Kind;
import dev.respot.record.Gate;
import dev.respot.record.Gate.Membership;
import dev.respot.record.Gate.Wait;
import dev.respot.record.Slot;
import dev.respot.record.Slot.Stage;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds a task back until those before it have succeeded and its pipeline has a slot for it. */
public final class Gating {
  private Gating() {}

  public static TaskRecord step(TaskRecord record, GateView view, Instant now) {
    Gate gate = record.gate();
    if (gate == null || !record.isGated()) {
      return record.withSlot(keptSlot(record, view.slots(), now));
    }
    gate = gate.withPassed(Math.max(gate.passed(), view.passed()));
    record = record.withGate(gate);
    Slot slot = keptSlot(record, view.slots(), now);
    if (slot == null && record.slot() != null) {
      // Its place in the queue went when it claimed the slot that it has now lost.
      gate = gate.withWaiting(null);
    }
    record = record.withGate(gate).withSlot(slot);
    Membership pipeline = gate.pipeline();
    Slots slots = view.slots();
    if (!gate.ahead().isEmpty()) {
      return awaitTask(record, gate, now);
    } else if (pipeline == null) {
      return open(record, gate, now);
    } else if (view.inputs() != null && (slot == null || slot.stage() == Stage.HELD)) {
      return open(record, gate.withPipeline(pipeline.withInputs(view.inputs())), now);
    }
    return slot != null || slots == null || !slots.pipeline().equals(pipeline.name())
        ? record
        : claimOrQueue(record, gate, slots, now);
  }

  private static TaskRecord awaitTask(TaskRecord record, Gate gate, Instant now) {
    List<TaskId> ahead = gate.ahead();
    String more = ahead.size() == 1 ? "" : ", and for up to " + (ahead.size() - 1) + " more";
    return await(
        record,
        gate,
        new Wait(ahead.get(0), null, 0),
        "Waiting for " + ahead.get(0).name() + " to succeed" + more + ".",
        now);
  }

  private static TaskRecord claimOrQueue(TaskRecord record, Gate gate, Slots slots, Instant now) {
    List<Integer> free = slots.free();
    if (free.isEmpty()) {
      Wait wait = new Wait(null, slots.pipeline(), requireNonNull(gate.pipeline()).order());
      return await(
          record,
          gate,
          wait,
          "Waiting for its turn, since pipeline %s has reached its maxRunning."
              .formatted(slots.pipeline()),
          now);
    }
    // A serial is never used twice, and tasks that look at once pick different slots by it.
    String token = record.id().uid() + "-" + (record.serial() + 1);
    int index = free.get(Math.floorMod(token.hashCode(), free.size()));
    return record
        .withSerial(record.serial() + 1)
        .withSlot(new Slot(slots.pipeline(), index, record.id().name(), token, Stage.CLAIMED));
  }

  /** Storing the change is what asks for the wake-up. */
  private static TaskRecord await(
      TaskRecord record, Gate gate, Wait wait, String message, Instant now) {
    return wait.equals(gate.waiting())
        ? record
        : record
            .withGate(gate.withWaiting(wait))
            .emit(Kind.BLOCKED, now, message, change -> change.withAwaits(wait));
  }

  private static TaskRecord open(TaskRecord record, Gate gate, Instant now) {
    return record
        .withGate(gate.withOpen(true).withWaiting(null))
        .emit(Kind.RELEASED, now, "Nothing holds it back, so it may start.");
  }

  private static @Nullable Slot keptSlot(TaskRecord record, @Nullable Slots slots, Instant now) {
    Slot slot = record.slot();
    Gate gate = record.gate();
    if (slot == null) {
      return null;
    } else if (slot.stage() == Stage.LEAVING) {
      return slots != null && !slots.show(slot) ? null : slot;
    } else if (!record.wantsToRun()
        || gate == null
        || !gate.isIn(slot.pipeline())
        || !gate.ahead().isEmpty()) {
      // The next task may need the quota that these machines hold.
      boolean hasNoMachine =
          record.attempt() == null
              && record.next() == null
              && record.releasing().stream().allMatch(each -> each.isKept(now));
      return hasNoMachine ? slot.withStage(Stage.LEAVING) : slot;
    } else if (slot.stage() == Stage.HELD || slots == null) {
      return slot;
    } else if (slots.limit() == null || slot.index() >= slots.limit()) {
      return slot.withStage(Stage.LEAVING);
    }
    return slots.show(slot)
        ? slot.withStage(Stage.HELD)
        : slots.taken().containsKey(slot.index()) ? null : slot;
  }
}
