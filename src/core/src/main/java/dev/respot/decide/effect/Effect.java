package dev.respot.decide.effect;

import dev.respot.backend.Unit;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.mirror.Period;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.machine.MachineSpec;
import dev.respot.record.Attempt;
import dev.respot.record.Change;
import dev.respot.record.Charge;
import dev.respot.record.Requester;
import dev.respot.record.Slot;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One change to the world. Each is safe to repeat, and follows from a saved record. */
public sealed interface Effect {
  /** Puts the task in the sweep's index. */
  record MarkActive(TaskId task, long sequence) implements Effect {}

  /** Has the sweep watch the {@code maxCost} of a resumed task's pipeline, if it has one. */
  record MarkPipeline(String pipeline, TaskId task, long sequence) implements Effect {}

  /** Takes a settled task out of that index. A later command has a later mark, which stays. */
  record MarkSettled(TaskRecord record) implements Effect {}

  /** Takes the task out of the index of paused and failed ones, as of that change. */
  record UnmarkResumable(TaskId task, long through) implements Effect {}

  record ClaimFolder(ObjectUri folder, TaskId task, int commands) implements Effect {}

  /**
   * Asks the cloud for a unit.
   *
   * @param resume for a unit that takes no orders
   */
  record EnsureUnit(
      TaskId task,
      Unit unit,
      MachineSpec machine,
      Requester requester,
      Duration queueLimit,
      @Nullable ResumePoint resume)
      implements Effect {}

  record ReleaseUnit(Unit unit) implements Effect {}

  /**
   * Writes an attempt's orders, unless later ones are there.
   *
   * @param next the attempt that will follow, whose machines are up and may prepare
   */
  record WriteOrders(TaskRecord record, Attempt attempt, @Nullable Attempt next) implements Effect {

    /** Word of a launch comes after the revocation, and after that of any earlier launch. */
    public long sequence() {
      return attempt.ordersSequence() + (next == null ? 0 : 1L + record.serial());
    }
  }

  /** Copies the manifest that the record names to its fixed names. */
  record PublishManifest(TaskId task, int attempt, ObjectUri source) implements Effect {}

  /** Writes the receipt and the entries in other tasks' indexes that the change calls for. */
  record IndexChange(Change change) implements Effect {}

  /** Sends one task's changes to the topic, and then adds them to its history. */
  record AppendHistory(List<Change> changes) implements Effect {}

  record PostCharge(Charge charge) implements Effect {}

  /** Notes in a checkpoint folder which saves were given up, so that later tasks leave them too. */
  record NoteAbandoned(ObjectUri folder, List<Period> periods) implements Effect {}

  /** Deletes just those generations. */
  record DeleteObjects(List<List<ObjectInfo>> stages) implements Effect {}

  /** Deletes the parts of unfinished uploads that an attempt's machines left under this prefix. */
  record DeleteParts(ObjectUri prefix) implements Effect {}

  /** Asks to be woken for what the change waits for. */
  record AwaitWakeUp(Change change) implements Effect {}

  /** Lets other tasks see that this one has succeeded, with the outputs of that attempt if any. */
  record PublishSuccess(TaskId task, @Nullable Integer outputsOf) implements Effect {}

  record ClaimSlot(Slot slot) implements Effect {}

  /** Ends that hold, and wakes the next task in the pipeline's queue. */
  record FreeSlot(Slot slot) implements Effect {}

  record WakeQueue(String pipeline) implements Effect {}

  /** Timers of one key and time are one timer. */
  record SetTimer(String key, Instant at, Command command) implements Effect {}
}
