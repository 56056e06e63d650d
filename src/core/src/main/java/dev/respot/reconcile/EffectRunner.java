package dev.respot.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.respot.agent.Orders;
import dev.respot.backend.Backends;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.base.Hashes;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.decide.effect.Effect;
import dev.respot.decide.effect.Effect.AppendHistory;
import dev.respot.decide.effect.Effect.ClaimFolder;
import dev.respot.decide.effect.Effect.DeleteObjects;
import dev.respot.decide.effect.Effect.DeleteParts;
import dev.respot.decide.effect.Effect.EnsureUnit;
import dev.respot.decide.effect.Effect.MarkActive;
import dev.respot.decide.effect.Effect.NoteAbandoned;
import dev.respot.decide.effect.Effect.PublishManifest;
import dev.respot.decide.effect.Effect.ReleaseUnit;
import dev.respot.decide.effect.Effect.SetTimer;
import dev.respot.decide.effect.Effect.WriteOrders;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.deployment.Timings;
import dev.respot.placement.Refusal;
import dev.respot.ports.Ports;
import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import dev.respot.store.Gates;
import dev.respot.store.MonotonicObject;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Carries out effects. A runner lasts for one wake-up, in which it tries nothing twice. */
final class EffectRunner {
  private final Ports ports;
  private final Settings settings;
  private final Paths paths;
  private final Map<String, String> logFields;
  private final Map<Class<?>, Consumer<Effect>> actions = new HashMap<>();
  private final Set<Effect> tried = ConcurrentHashMap.newKeySet();
  private final Set<Effect> done = ConcurrentHashMap.newKeySet();
  private final Map<String, Refusal> refusals = new ConcurrentHashMap<>();
  private final Set<Duration> retries = ConcurrentHashMap.newKeySet();

  EffectRunner(Ports ports, Settings settings, Stores stores, String task) {
    this.ports = ports;
    this.settings = settings;
    this.paths = settings.paths();
    this.logFields = Map.of("task", task);

    ObjectStore store = ports.store();
    on(MarkActive.class, it -> stores.index().markActive(it.task(), it.sequence()));
    on(Effect.MarkSettled.class, it -> stores.index().markSettled(it.record()));
    on(Effect.UnmarkResumable.class, it -> stores.index().unmarkResumable(it.task(), it.through()));
    on(ClaimFolder.class, it -> stores.folders().claim(it.folder(), it.task(), it.commands()));
    on(EnsureUnit.class, this::ensure);
    on(ReleaseUnit.class, it -> release(it.unit()));
    on(WriteOrders.class, this::writeOrders);
    on(
        PublishManifest.class,
        it -> stores.manifests().publish(it.task(), it.attempt(), it.source()));
    on(Effect.IndexChange.class, it -> stores.changes().index(it.change()));
    on(AppendHistory.class, it -> stores.history().append(it.changes()));
    on(Effect.PostCharge.class, it -> stores.ledger().post(it.charge()));
    on(
        Effect.MarkPipeline.class,
        it -> store.mark(paths.activePipeline(it.pipeline(), it.task(), it.sequence())));
    on(NoteAbandoned.class, it -> Mirror.noteAbandoned(store, it.folder(), it.periods()));
    on(DeleteObjects.class, it -> it.stages().forEach(this::delete));
    on(DeleteParts.class, this::deleteParts);
    Gates gates = stores.gates();
    on(
        Effect.AwaitWakeUp.class,
        it -> gates.await(it.change(), requireNonNull(it.change().awaits())));
    on(
        Effect.PublishSuccess.class,
        it -> {
          stores.manifests().publishSuccess(it.task(), it.outputsOf());
          gates.wakeWaiters(it.task());
        });
    on(Effect.ClaimSlot.class, it -> gates.slots().claim(it.slot()));
    on(
        Effect.FreeSlot.class,
        it -> {
          gates.slots().free(it.slot());
          gates.wakeQueue(it.slot().pipeline());
        });
    on(Effect.WakeQueue.class, it -> gates.wakeQueue(it.pipeline()));
    on(SetTimer.class, it -> setTimer(ports, it));
    assert actions.size() == Effect.class.getPermittedSubclasses().length
        : "an effect has no action";
  }

  Set<Effect> done() {
    return Collections.unmodifiableSet(done);
  }

  /** The cloud's immediate refusals so far, which no status would show. */
  Map<String, Refusal> refusals() {
    return Map.copyOf(refusals);
  }

  long ordersWritten() {
    return done.stream()
        .mapToLong(effect -> effect instanceof WriteOrders orders ? orders.sequence() : 0)
        .max()
        .orElse(0);
  }

  /** How soon what has failed wants another try. */
  Optional<Duration> retryIn() {
    return retries.stream().min(Comparator.naturalOrder());
  }

  /** Runs them in turn. A failure asks for redelivery: nothing else would make up for it. */
  void require(List<Effect> effects) {
    effects.forEach(this::run);
  }

  /** Runs them side by side. One that fails holds up no other. */
  void attempt(List<Effect> effects) {
    ports
        .fanout()
        .each(
            effects.stream().filter(effect -> !done.contains(effect) && tried.add(effect)).toList(),
            this::attempt);
  }

  private void attempt(Effect effect) {
    try {
      run(effect);
    } catch (CloudFault fault) {
      // What is denied stays so until a person acts.
      Timings timings = settings.timings();
      retries.add(fault.kind() == CloudFault.Kind.DENIED ? timings.maxBackoff() : timings.poll());
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        ports.log().write(Log.Severity.WARNING, "action_failed", fault.getMessage(), logFields);
      }
    }
  }

  private void run(Effect effect) {
    requireNonNull(actions.get(effect.getClass())).accept(effect);
    done.add(effect);
  }

  private <E extends Effect> void on(Class<E> type, Consumer<E> action) {
    actions.put(type, effect -> action.accept(type.cast(effect)));
  }

  static void setTimer(Ports ports, SetTimer timer) {
    String name = Hashes.hex(timer.key() + "@" + timer.at().toEpochMilli(), 32);
    ports.timers().set(name, timer.at(), Json.bytes(timer.command()));
  }

  private void ensure(EnsureUnit request) {
    Unit unit = request.unit();
    // A unit left over from an earlier task of this name must not see this task's orders.
    TaskId owner =
        UnitName.parse(unit.name(), settings.deployment())
            .map(UnitName::task)
            .orElse(request.task());
    Boot boot =
        request
            .requester()
            .boot(settings, owner, request.machine(), request.queueLimit(), request.resume());
    Outcome outcome = ports.backends().of(request.machine()).ensure(unit, boot);
    if (outcome instanceof Outcome.Refused refused) {
      refusals.put(unit.name(), refused.refusal());
    } else if (outcome instanceof Outcome.Unknown unknown) {
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT, "creating " + unit.name() + ": " + unknown.why());
    } else if (ports
        .clock()
        .instant()
        .isAfter(unit.requestedAt().plus(settings.timings().launchLimit()))) {
      // The cloud knows the request. If it still shows nothing of it, the unit came and went.
      refusals.put(unit.name(), Refusal.inZone(Reason.NO_CAPACITY, "the request left no trace"));
    }
  }

  private void release(Unit unit) {
    if (ports.backends().named(unit.backend()).release(unit) instanceof Outcome.Refused refused) {
      String message = "deleting " + unit.name() + ": " + refused.refusal().detail();
      ports.log().write(Log.Severity.ERROR, "release_refused", message, logFields);
    }
  }

  private void writeOrders(WriteOrders write) {
    TaskRecord record = write.record();
    Backends.Bound<?> backend = ports.backends().of(record.spec().machine());
    Orders orders =
        Orders.of(record, write.attempt(), backend, settings)
            .withSequence(write.sequence())
            .withNext(
                write.next() == null ? null : Orders.of(record, write.next(), backend, settings));
    new MonotonicObject(ports.store(), paths.orders(record.id()), Attempt.FIRST_ORDERS)
        .advanceTo(
            orders.sequence(),
            Json.write(orders, write.attempt().launch().agentFormat()).getBytes(UTF_8));
  }

  /** The history waits for this, so a refusal that only a person can lift must not be repeated. */
  private void deleteParts(DeleteParts parts) {
    try {
      delete(ports.store().listAll(parts.prefix()));
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.DENIED) {
        throw fault;
      }
      ports.log().write(Log.Severity.WARNING, "action_failed", fault.getMessage(), logFields);
    }
  }

  private void delete(List<ObjectInfo> objects) {
    ports.fanout().each(objects, it -> ports.store().delete(it.uri(), it.generation()));
  }
}
