package dev.respot.store;

import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.observation.GateView;
import dev.respot.observation.GateView.Slots;
import dev.respot.ports.Ports;
import dev.respot.record.Change;
import dev.respot.record.Gate;
import dev.respot.record.Gate.Wait;
import dev.respot.record.Slot;
import dev.respot.record.Slot.Stage;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * How tasks wait for one another with no object that many of them write. A task leaves a marker
 * with the one thing that it waits for next, and then looks again; whoever ends that wait wakes it.
 * The sweep makes up for a wake-up that is lost.
 */
public final class Gates {
  private static final int MAX_TASKS_AT_ONCE = 64;

  /** Cancelled tasks leave their markers in the queue, and this many are passed over at a time. */
  private static final int MAX_MARKERS_TRIED = 200;

  private final Ports ports;
  private final Settings settings;
  private final Paths paths;
  private final Records records;
  private final SlotStore slots;

  /** By pipeline: when it was last seen to have no slot free. */
  private final Map<String, Instant> fullAt = new ConcurrentHashMap<>();

  Gates(Ports ports, Settings settings, Records records) {
    this.ports = ports;
    this.settings = settings;
    this.paths = settings.paths();
    this.records = records;
    slots = new SlotStore(ports.store(), paths);
  }

  public SlotStore slots() {
    return slots;
  }

  public GateView look(TaskRecord record) {
    Gate gate = record.isGated() ? record.gate() : null;
    Slot slot = record.slot();
    // A pipeline's tasks are held back before they are made.
    int passed =
        gate == null
            ? 0
            : gate.pipeline() == null && new TaskIndex(ports.store(), paths).isDeleting()
                ? gate.passed()
                : passed(gate);
    Gate.Membership pipeline =
        gate != null && passed == gate.after().size() ? gate.pipeline() : null;
    Slots seen = null;
    if (slot != null && slot.stage() != Stage.HELD) {
      seen = slots.read(slot.pipeline());
    } else if (slot == null && pipeline != null) {
      seen = queued(record, slots.read(pipeline.name()));
    }
    boolean hasTurn =
        pipeline != null
            && (slot == null
                ? requireNonNull(seen).limit() == null
                : slot.pipeline().equals(pipeline.name())
                    && (seen == null || (slot.stage() == Stage.CLAIMED && seen.show(slot))));
    return new GateView(passed, seen, hasTurn ? new InputDigests(ports).of(record.spec()) : null);
  }

  public boolean haveSucceeded(Gate gate) {
    return passed(gate) == gate.after().size();
  }

  /** It looks at ever more at a time, so each is read about once however they finish. */
  private int passed(Gate gate) {
    int passed = gate.passed();
    for (int count = 1;
        passed < gate.after().size();
        count = Math.min(2 * count, MAX_TASKS_AT_ONCE)) {
      List<TaskId> next =
          gate.after().subList(passed, Math.min(gate.after().size(), passed + count));
      int first =
          ports
              .fanout()
              .map(next, task -> ports.store().stat(paths.published(task)).isPresent())
              .indexOf(false);
      if (first >= 0) {
        return passed + first;
      }
      passed += next.size();
    }
    return passed;
  }

  /**
   * A task that is kept waiting checks one holder, so a slot that a crash left taken comes free.
   */
  private Slots queued(TaskRecord record, Slots seen) {
    if (seen.limit() == null || !seen.free().isEmpty() || seen.taken().isEmpty()) {
      return seen;
    }
    Instant now = ports.clock().instant();
    fullAt.put(seen.pipeline(), now);
    List<Slot> holders = List.copyOf(seen.taken().values());
    Slot holder = holders.get(Math.floorMod(Objects.hash(record.id(), now), holders.size()));
    boolean isAbandoned = isQueued(record) && isAbandoned(holder);
    return isAbandoned ? new Slots(seen.pipeline(), seen.limit(), seen.taken(), holder) : seen;
  }

  /** A record is saved before its slot is claimed, so one that is missing has been deleted. */
  private boolean isAbandoned(Slot holder) {
    try {
      return records
          .find(holder.task())
          .map(TaskRecord::slot)
          .filter(its -> holder.isSameHold(its) && its.stage() != Stage.LEAVING)
          .isEmpty();
    } catch (BadInput damaged) {
      return false;
    }
  }

  /** When the sweep wakes thousands of queued tasks, one look at the slots does for them all. */
  public boolean isQueuedBehindFullSlots(TaskRecord record) {
    Instant full =
        isQueued(record)
            ? fullAt.get(requireNonNull(requireNonNull(record.gate()).waiting()).pipeline())
            : null;
    return full != null
        && record.outbox().isEmpty()
        && record.charges() == null
        && record.releasing().isEmpty()
        && !record.folderUnchecked()
        && ports.clock().instant().isBefore(full.plus(settings.timings().poll()));
  }

  private static boolean isQueued(TaskRecord record) {
    Gate gate = record.gate();
    return record.isGated()
        && record.slot() == null
        && gate != null
        && gate.waiting() != null
        && gate.waiting().task() == null;
  }

  /** Leaves the marker that a change calls for. */
  public void await(Change change, Wait wait) {
    ObjectUri marker =
        wait.task() != null
            ? paths.waiters(wait.task()).resolve(change.task())
            : paths.queue(
                requireNonNull(wait.pipeline()),
                wait.order(),
                change.uid() + "-" + change.sequence() + "/" + change.task());
    ports.store().mark(marker);
  }

  /** Call it once the task's success is published. */
  public void wakeWaiters(TaskId task) {
    List<ObjectInfo> markers = ports.store().listAll(paths.waiters(task));
    wake(markers);
    ports.fanout().each(markers, marker -> ports.store().delete(marker.uri(), marker.generation()));
  }

  /** Wakes the first task in the queue. If that finds more slots free, it wakes the next. */
  public void wakeQueue(String pipeline) {
    for (int tried = 0, count = 4; tried < MAX_MARKERS_TRIED; tried += count, count *= 2) {
      List<ObjectInfo> markers =
          ports
              .store()
              .list(new ObjectStore.Query(paths.queue(pipeline), false, "", count))
              .objects();
      for (ObjectInfo marker : markers) {
        if (test(taskOf(marker), Gates::isQueued)) {
          wake(List.of(marker));
          return;
        }
        ports.store().delete(marker.uri(), marker.generation());
      }
      if (markers.size() < count) {
        return;
      }
    }
  }

  private void wake(List<ObjectInfo> markers) {
    ports.send(markers.stream().map(marker -> Command.Wake.of(taskOf(marker))).toList());
  }

  /** Nothing is known of a task whose record is damaged, and that must not stop the others. */
  private boolean test(String task, Predicate<TaskRecord> condition) {
    try {
      return records.find(task).filter(condition).isPresent();
    } catch (BadInput damaged) {
      return false;
    }
  }

  private static String taskOf(ObjectInfo marker) {
    return marker.uri().lastPart();
  }
}
