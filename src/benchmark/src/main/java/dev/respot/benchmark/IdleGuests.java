package dev.respot.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.respot.agent.Orders;
import dev.respot.agent.Report;
import dev.respot.agent.SignedReports;
import dev.respot.backend.UnitName;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Guest;
import dev.respot.deployment.Paths;
import dev.respot.localcloud.LocalCloud;
import dev.respot.store.Records;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Machines that run no process. Each waits for orders and reports, as the agent would. */
final class IdleGuests implements Guest.Factory {
  private static final Paths PATHS = new Paths(LocalCloud.DEPLOYMENT);

  /** By task: when its newest machine came up, and when its first was last heard of. */
  final Map<String, Instant> bootedAt = new ConcurrentHashMap<>();

  final Map<String, Instant> haltedAt = new ConcurrentHashMap<>();

  /** By task: when the command of its first attempt, and of its second, started. */
  final Map<String, Instant> startedAt = new ConcurrentHashMap<>();

  final Map<String, Instant> resumedAt = new ConcurrentHashMap<>();

  private final Duration poll;
  private final Duration saving;
  private final CompletableFuture<ObjectStore> store = new CompletableFuture<>();
  private final CompletableFuture<Void> finishing = new CompletableFuture<>();

  /**
   * They look at their orders every {@code poll}, and take {@code saving} to save when told to
   * stop.
   */
  IdleGuests(Duration poll, Duration saving) {
    this.poll = poll;
    this.saving = saving;
  }

  void use(ObjectStore buckets) {
    store.complete(buckets);
  }

  /** From now on, every command succeeds as soon as it has started. */
  void finish() {
    finishing.complete(null);
  }

  @Override
  public Guest boot(Guest.Host host) {
    Machine machine = new Machine(host.name());
    bootedAt.put(machine.task.name(), Instant.now());
    after(Duration.ZERO, machine::awaitOrders);
    return machine;
  }

  private static void after(Duration delay, Runnable work) {
    CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
        .execute(work);
  }

  private final class Machine implements Guest {
    private final String unit;
    private final TaskId task;
    private final CompletableFuture<Void> saved = new CompletableFuture<>();
    private volatile boolean on = true;
    private volatile @Nullable ObjectUri uri;
    private volatile @Nullable String key;
    private volatile @Nullable Report report;

    Machine(String unit) {
      this.unit = unit;
      this.task = UnitName.parse(unit, LocalCloud.DEPLOYMENT).orElseThrow().task();
    }

    void awaitOrders() {
      Orders orders =
          new DocumentStore(store.join()).get(PATHS.orders(task), Orders.class).orElse(null);
      if (orders != null && !orders.revoked() && orders.seats().get(0).unit().equals(unit)) {
        Instant now = Instant.now();
        uri = orders.reports().resolve("0.json");
        key = new Records(store.join(), PATHS).load(task.name()).orElseThrow().record().reportKey();
        send(Report.of(unit, 0, Report.Stage.RUNNING, now).withStartedAt(now));
        (orders.attempt() == 1 ? startedAt : resumedAt).put(task.name(), now);
        var unused = finishing.thenRun(() -> after(poll, this::succeed));
      } else if (on) {
        after(poll, this::awaitOrders);
      }
    }

    private void succeed() {
      send(
          requireNonNull(report)
              .withPhase(Report.Stage.ENDED)
              .withExitCode(0)
              .withExitedAt(Instant.now()));
    }

    private void send(Report next) {
      report = next.withAt(Instant.now());
      String json = Json.write(report);
      store
          .join()
          .write(
              requireNonNull(uri),
              json.getBytes(UTF_8),
              SignedReports.sign(uri, json, requireNonNull(key)),
              ObjectStore.ANY);
    }

    @Override
    public void notice() {
      send(requireNonNull(report).withNoticeAt(Instant.now()));
      after(saving, this::finishSaving);
    }

    @Override
    public void shutDown(Runnable halted) {
      after(saving, this::finishSaving);
      var unused = saved.thenRun(halted);
    }

    private void finishSaving() {
      if (on && report != null && !saved.isDone()) {
        haltedAt.put(task.name(), Instant.now());
        send(report.withPhase(Report.Stage.ENDED).withInterruption(Report.Interruption.SHUTDOWN));
      }
      saved.complete(null);
    }

    @Override
    public void powerOff() {
      on = false;
    }
  }
}
