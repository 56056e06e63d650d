package dev.respot.decide.effect;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.checkpoint.mirror.Period;
import dev.respot.checkpoint.retention.Deletions;
import dev.respot.command.Command;
import dev.respot.command.Command.Wake;
import dev.respot.decide.effect.Effect.ClaimFolder;
import dev.respot.decide.effect.Effect.DeleteObjects;
import dev.respot.decide.effect.Effect.EnsureUnit;
import dev.respot.decide.effect.Effect.MarkActive;
import dev.respot.decide.effect.Effect.NoteAbandoned;
import dev.respot.decide.effect.Effect.ReleaseUnit;
import dev.respot.decide.effect.Effect.SetTimer;
import dev.respot.decide.effect.Effect.WriteOrders;
import dev.respot.decide.phase.LaunchTracker;
import dev.respot.decide.policy.Polls;
import dev.respot.decide.policy.Queueing;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.machine.MachineSpec;
import dev.respot.observation.GateView;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Change;
import dev.respot.record.Launch;
import dev.respot.record.Requester;
import dev.respot.record.Slot;
import dev.respot.record.TaskRecord;
import dev.respot.record.TaskRecord.PendingDeletion;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what the world owes a saved record. After a crash, the same record owes the same again. */
public final class Effects {
  private Effects() {}

  /** What must be done before a task is even observed: without these it could be forgotten. */
  public static List<Effect> first(TaskRecord record) {
    List<Effect> effects = new ArrayList<>();
    record.outbox().stream()
        .filter(change -> change.command() != null || change.kind() == Change.Kind.SUBMITTED)
        .forEach(change -> effects.add(new MarkActive(change.taskId(), change.sequence())));
    for (Change change : record.outbox()) {
      if (record.id().equals(change.wasResumable()) && record.wantsToRun()) {
        record
            .pipelineName()
            .ifPresent(
                name -> effects.add(new Effect.MarkPipeline(name, record.id(), change.sequence())));
      }
    }
    CheckpointSpec checkpoints = record.spec().checkpoints();
    if (checkpoints != null && record.folderUnchecked() && record.wantsToRun()) {
      effects.add(new ClaimFolder(checkpoints.uri(), record.id(), record.commands()));
    }
    return effects;
  }

  /**
   * The effects of one pass, in groups that run in turn, the most urgent first.
   *
   * @param outdated checkpoints that were chosen for deletion before this record was saved
   */
  public static List<List<Effect>> owed(
      TaskRecord record, Observation seen, Deletions outdated, Timings timings) {
    List<Effect> machines = new ArrayList<>();
    Launch next = record.next();
    if (next != null) {
      next.units().stream()
          .filter(
              unit -> !unit.settled() && !seen.of(unit).showsRequest() && mayRequest(unit, seen))
          .forEach(
              unit -> machines.add(ensure(record, unit, next.offer().machine(), null, timings)));
    }
    List<Effect> cleanup = new ArrayList<>();
    for (PendingDeletion each : record.releasing()) {
      if (each.request() != null) {
        // Rule 1: the request may be on its way, and only repeating it can settle that.
        if (mayRequest(each.unit(), seen)) {
          cleanup.add(ensure(record, each.unit(), each.request(), each.requester(), timings));
        }
      } else if (seen.now().equals(each.askedAt())) {
        cleanup.add(new ReleaseUnit(each.unit()));
      }
    }
    List<Effect> history =
        Stream.concat(
                record.outbox().stream().flatMap(Outbox::effectsOf),
                record.eachCharge().map(Effect.PostCharge::new))
            .toList();
    List<Effect> later = tidying(record, seen, outdated);
    if (next != null && !machines.isEmpty()) {
      advice(record, next, timings).ifPresent(later::add);
    }
    return List.of(
        machines,
        orders(record, seen),
        cleanup,
        history,
        slots(record, seen.gate().slots()),
        later);
  }

  /**
   * A request causes an event. While its unit cannot be seen, repeating the request at each event
   * would never end, so that is left to the timers.
   */
  private static boolean mayRequest(Unit unit, Observation seen) {
    return seen.event() == null
        || !seen.of(unit).is(Presence.UNOBSERVABLE)
        || unit.requestedAt().equals(seen.now());
  }

  private static List<Effect> slots(TaskRecord record, GateView.@Nullable Slots seen) {
    Slot slot = record.slot();
    if (slot == null) {
      return seen == null || seen.abandoned() == null
          ? List.of()
          : List.of(new Effect.FreeSlot(seen.abandoned()));
    }
    return switch (slot.stage()) {
      case CLAIMED -> List.of(new Effect.ClaimSlot(slot));
      case LEAVING -> List.of(new Effect.FreeSlot(slot));
      // Two tasks that leave at once wake the same one, so it passes the news on.
      case HELD ->
          seen == null || seen.free().isEmpty()
              ? List.of()
              : List.of(new Effect.WakeQueue(slot.pipeline()));
    };
  }

  /** The timer's name makes it one question in each period, however many tasks want the same. */
  private static Optional<Effect> advice(TaskRecord record, Launch launch, Timings timings) {
    TaskSpec spec = record.spec();
    if (spec.regions() == null || launch.placement().capacity() != Capacity.SPOT) {
      return Optional.empty();
    }
    String key =
        String.join(
            "/", "advice", spec.project(), spec.machine().describe(), spec.regions().words());
    Instant at = Polls.periodStart(launch.requestedAt(), timings.zoneCooldown().dividedBy(3));
    return Optional.of(new SetTimer(key, at, new Command.AskAdvice(record.id().name())));
  }

  /** What ends a wake-up that began with the record {@code first}. */
  public static List<Effect> last(
      TaskRecord first, TaskRecord record, Wake wake, Optional<Instant> nextLook) {
    List<Effect> effects = new ArrayList<>();
    nextLook.ifPresent(at -> effects.add(new SetTimer(record.id().path(), at, wake)));
    if (record.isSettled() && !first.isSettled()) {
      effects.add(new Effect.MarkSettled(record));
    }
    return effects;
  }

  private static List<Effect> orders(TaskRecord record, Observation seen) {
    Attempt attempt = record.attempt();
    if (attempt == null || !attempt.ordered()) {
      return List.of();
    }
    Launch next = record.next();
    CheckpointSpec checkpoints = record.spec().checkpoints();
    // Rule 1: what the old attempt may still be writing must not be read yet.
    boolean mayPrepare =
        checkpoints == null || !record.spec().program().preparesFrom(checkpoints.uri());
    Attempt following =
        mayPrepare
                && attempt.end() != null
                && next != null
                && LaunchTracker.isUp(record, next, seen)
            ? Attempt.begin(
                attempt.number() + 1, LaunchTracker.arrived(next, seen), next.requestedAt())
            : null;
    WriteOrders orders = new WriteOrders(record, attempt, following);
    return seen.ordersSequence() < orders.sequence() ? List.of(orders) : List.of();
  }

  /** A request for a unit, for the task as it is now unless another requester is given. */
  private static EnsureUnit ensure(
      TaskRecord record,
      Unit unit,
      MachineSpec machine,
      @Nullable Requester requester,
      Timings timings) {
    return new EnsureUnit(
        record.id(),
        unit,
        machine,
        requireNonNullElse(requester, Requester.of(record)),
        Queueing.limit(record.spec(), unit.capacity(), timings),
        record.progress().latest());
  }

  private static List<Effect> tidying(TaskRecord record, Observation seen, Deletions outdated) {
    List<Effect> effects = new ArrayList<>();
    CheckpointSpec checkpoints = record.spec().checkpoints();
    List<Period> abandoned = record.progress().choice().abandoned();
    if (checkpoints != null && abandoned != null && seen.scanResult() != null) {
      effects.add(new NoteAbandoned(checkpoints.uri(), abandoned));
    }
    if (outdated.all().findAny().isPresent()) {
      effects.add(new DeleteObjects(outdated.stages()));
    }
    if (seen.folder() != null && !seen.folder().stale().isEmpty()) {
      effects.add(new DeleteObjects(List.of(seen.folder().stale())));
    }
    return effects;
  }
}
