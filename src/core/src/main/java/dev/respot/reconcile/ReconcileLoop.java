package dev.respot.reconcile;

import static java.util.Objects.requireNonNull;

import dev.respot.agent.SignedReports;
import dev.respot.backend.Shape;
import dev.respot.base.BadInput;
import dev.respot.checkpoint.retention.Deletions;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.command.Command;
import dev.respot.command.Command.Wake;
import dev.respot.decide.Commands;
import dev.respot.decide.Decider;
import dev.respot.decide.effect.Effect;
import dev.respot.decide.effect.Effects;
import dev.respot.decide.effect.Outbox;
import dev.respot.decide.phase.DecisionContext;
import dev.respot.decide.policy.Polls;
import dev.respot.deployment.Settings;
import dev.respot.observation.Observation;
import dev.respot.ports.Ports;
import dev.respot.record.TaskRecord;
import dev.respot.store.Records.Loaded;
import dev.respot.store.Stores;
import dev.respot.task.TaskState;
import dev.respot.termination.MachineEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Load, observe, decide, save, run the effects, and set a timer. */
public final class ReconcileLoop {
  /** A recovery takes three or four passes; whatever is left goes to a timer. */
  private static final int MAX_PASSES = 8;

  /** A record that is ready to be saved, and the checkpoints that it no longer keeps. */
  private record Staged(TaskRecord record, Deletions outdated) {}

  private final Ports ports;
  private final Settings settings;
  private final Stores stores;
  private final Observer observer;

  public ReconcileLoop(Ports ports, Settings settings) {
    this.ports = ports;
    this.settings = settings;
    this.stores = Stores.of(ports, settings);
    this.observer = new Observer(ports, settings, stores);
  }

  public Stores stores() {
    return stores;
  }

  /** Takes the task as far as it can go now, and returns its record, if there is one. */
  public Optional<TaskRecord> wake(Wake wake) {
    return ports.turns().take(wake.task(), () -> wakeNow(wake));
  }

  private Optional<TaskRecord> wakeNow(Wake wake) {
    Loaded loaded = stores.records().load(wake.task()).orElse(null);
    new StrayReaper(ports, stores.index()).reap(wake, loaded == null ? null : loaded.record());
    if (loaded == null) {
      return Optional.empty();
    }
    TaskRecord record = loaded.record();
    if (wake.isFromSweep() && stores.gates().isQueuedBehindFullSlots(record)) {
      return Optional.of(record);
    }
    TaskRecord after = run(loaded, withoutDelivered(record), wake);
    return Optional.of(after.awaitsSuccessor() ? handOver(wake.task()).orElse(after) : after);
  }

  /** A person's pause holds, even against new inputs. */
  private Optional<TaskRecord> handOver(String task) {
    Loaded old = stores.records().load(task).orElse(null);
    if (old == null
        || !old.record().awaitsSuccessor()
        || old.record().goal() == TaskState.PAUSED
        || !stores.gates().haveSucceeded(requireNonNull(old.record().successor()).gate())) {
      return Optional.empty();
    }
    TaskRecord next =
        Commands.handOver(old.record(), SignedReports.newKey(), ports.clock().instant());
    try {
      return Optional.of(next)
          .filter(any -> !next.equals(old.record()))
          .map(any -> run(save(next, old), Wake.of(task)));
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      defer(Wake.of(task));
      return Optional.empty();
    }
  }

  /** Without the cursor, changes are only delivered again. */
  private TaskRecord withoutDelivered(TaskRecord record) {
    try {
      return stores.history().withoutDelivered(record);
    } catch (CloudFault | BadInput unreadable) {
      return record;
    }
  }

  /** What a first pass would decide, with nothing saved and nothing done. */
  public TaskRecord rehearse(TaskRecord record, @Nullable MachineEvent event) {
    return decide(record, observer.observe(record, event, Map.of(), 0));
  }

  /** Saves a record over the one that it came from, and logs what is new in it. */
  public Loaded save(TaskRecord record, @Nullable Loaded old) {
    Loaded saved = stores.records().save(record, old);
    stores.changes().log(record, old == null ? List.of() : old.record().outbox());
    return saved;
  }

  /** Goes on from a record that this handler has just saved. */
  public TaskRecord run(Loaded start, Wake wake) {
    return run(start, start.record(), wake);
  }

  private TaskRecord run(Loaded start, TaskRecord undelivered, Wake wake) {
    EffectRunner runner = new EffectRunner(ports, settings, stores, wake.task());
    runner.require(Effects.first(undelivered));
    Loaded stored = start;
    TaskRecord record = undelivered;
    boolean again = true;
    for (int pass = 0; again && pass < MAX_PASSES; pass++) {
      int refusals = runner.refusals().size();
      Observation seen =
          observer.observe(record, wake.event(), runner.refusals(), runner.ordersWritten());
      Staged next;
      try {
        next = stage(record, seen);
        stored = next.record().equals(record) ? stored : save(next.record(), stored);
      } catch (CloudFault fault) {
        if (fault.kind() != CloudFault.Kind.CONFLICT) {
          throw fault;
        }
        // The winner carries on, but it has not seen our event.
        MachineEvent event = wake.event();
        defer(Wake.of(wake.task()).withEvent(event == null || event.end() == null ? null : event));
        return record;
      }
      TaskRecord saved = next.record();
      Effects.owed(saved, seen, next.outdated(), settings.timings()).forEach(runner::attempt);
      again =
          runner.refusals().size() > refusals
              || Decider.mayGoOn(record, saved, seen.now())
              || (pass == 0 && Outbox.asksToBeWoken(saved));
      record = saved;
    }
    runner.attempt(Outbox.toAppend(record, runner.done()));
    record = Outbox.drained(record, runner.done());
    Optional<Instant> nextLook = nextLook(record, runner, again);
    if (!record.equals(stored.record()) && !saveDrained(record, stored)) {
      // A task that is looked at again anyway is drained then.
      if (nextLook.isEmpty()) {
        defer(Wake.of(wake.task()));
      }
      record = stored.record();
    }
    runner.require(Effects.last(start.record(), record, Wake.of(wake.task()), nextLook));
    return record;
  }

  /** False if another handler wrote first, or the record was written too lately. */
  private boolean saveDrained(TaskRecord record, Loaded old) {
    try {
      stores.records().save(record, old);
      return true;
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      return false;
    }
  }

  /** Hands a message that met contention to a timer, because a nack would slow every task. */
  public void defer(Command command) {
    defer(command, settings.timings().contention());
  }

  public void defer(Command command, Duration wait) {
    String key = Json.write(command);
    Instant at = Polls.slot(key, ports.clock().instant(), wait);
    EffectRunner.setTimer(ports, new Effect.SetTimer(key, at, command));
  }

  /** A manifest that cannot be made counts as a scan that failed, which has its time limit. */
  private Staged stage(TaskRecord before, Observation seen) {
    TaskRecord after = decide(before, seen);
    Deletions outdated = outdated(before, after, seen.scanResult());
    try {
      return new Staged(
          stores.manifests().stage(before, after, seen.scanResult(), outdated), outdated);
    } catch (CloudFault fault) {
      if (fault.kind() == CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      Observation failed = observer.unscanned(seen, before, fault);
      return seen.scanResult() == null ? new Staged(after, Deletions.NONE) : stage(before, failed);
    }
  }

  /**
   * What the scan found outdated, if the decision leaves that true. It goes only once the record is
   * saved, so a handler that stalls can delete only what its own settings allowed.
   */
  private static Deletions outdated(
      TaskRecord before, TaskRecord after, @Nullable ScanResult found) {
    // An attempt that has yet to start is still restoring what the scan chose.
    boolean isRestoring = after.attempt() != null && after.attempt().startedAt() == null;
    boolean isAsScanned = after.progress().choice().equals(before.progress().choice());
    return found == null || after.equals(before) || isRestoring || !isAsScanned
        ? Deletions.NONE
        : found.outdated();
  }

  private TaskRecord decide(TaskRecord record, Observation seen) {
    Shape shape = ports.backends().of(record.spec().machine()).shape();
    return Decider.decide(
        record, new DecisionContext(seen, settings.deployment().id(), shape, settings.timings()));
  }

  private Optional<Instant> nextLook(TaskRecord record, EffectRunner runner, boolean isUnfinished) {
    Instant now = ports.clock().instant();
    Optional<Duration> retry =
        isUnfinished ? Optional.of(settings.timings().poll()) : runner.retryIn();
    return Stream.concat(
            retry.map(wait -> Polls.slot(record.id(), now, wait)).stream(),
            Decider.nextLook(record, now, settings.timings()).stream())
        .min(Comparator.naturalOrder());
  }
}
