package dev.respot.cloudmodel;

import static java.util.Objects.requireNonNull;

import dev.respot.cloudmodel.Vm.Status;
import dev.respot.machine.Capacity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Compute Engine's VMs through their lives. A request succeeds first and can fail later. */
public final class Compute {
  /** Ends that are Google's or the guest's doing, by their method's name. */
  public enum SystemEnd {
    PREEMPTED("preempted"),
    HOST_ERROR("hostError"),
    MAINTENANCE("terminateOnHostMaintenance"),
    GUEST_SHUTDOWN("guestTerminate"),
    TIME_LIMIT("deferredDelete");

    private final String method;

    SystemEnd(String method) {
      this.method = method;
    }

    public String operationType() {
      return "compute.instances." + method;
    }
  }

  /** A VM, and what it is in the middle of. */
  private static final class Life {
    Vm vm;
    @Nullable Guest guest;
    boolean holdsStock;
    boolean doomed;
    boolean onNotice;

    /** Counts starts and stops, so that a timer from an earlier one does nothing. */
    int turn;

    final List<VmOperation> awaitingHalt = new ArrayList<>();

    Life(Vm vm) {
      this.vm = vm;
    }
  }

  private final Scheduler scheduler;
  private final Stock stock;
  private final Guest.Factory guests;
  private final Pace pace;
  private final VmOperations operations;
  private final Map<VmName, Life> lives = new LinkedHashMap<>();

  /** Above the largest signed long, as some of Google's are. */
  private long lastId;

  public Compute(
      Scheduler scheduler,
      Stock stock,
      Guest.Factory guests,
      Pace pace,
      Consumer<VmOperation> auditLog) {
    this.scheduler = scheduler;
    this.stock = stock;
    this.guests = guests;
    this.pace = pace;
    this.lastId = Long.MIN_VALUE + scheduler.millis() * 1000;
    this.operations = new VmOperations(scheduler, auditLog);
  }

  public VmOperations operations() {
    return operations;
  }

  public synchronized Optional<Vm> get(VmName name) {
    return Optional.ofNullable(lives.get(name)).map(life -> life.vm);
  }

  public synchronized List<Vm> all() {
    return lives.values().stream().map(life -> life.vm).toList();
  }

  public synchronized VmOperation insert(Vm wanted, String user, String requestId) {
    Optional<VmOperation> repeated = operations.repeated(requestId);
    if (repeated.isPresent()) {
      return repeated.get();
    } else if (lives.containsKey(wanted.name())) {
      throw Denial.alreadyExists(wanted.name());
    }
    Life life = new Life(wanted.withId(Long.toUnsignedString(++lastId)));
    lives.put(wanted.name(), life);
    return provision(life, operations.begin("insert", life.vm, user, requestId));
  }

  public synchronized VmOperation start(VmName name, String user, String requestId) {
    Life life = existing(name);
    Optional<VmOperation> repeated = operations.repeated(requestId);
    if (repeated.isPresent()) {
      return repeated.get();
    } else if (life.vm.status() == Status.STOPPING) {
      throw new Denial(400, "resourceNotReady", "The resource '" + name + "' is not ready");
    }
    VmOperation operation = operations.begin("start", life.vm, user, requestId);
    return life.vm.status() == Status.TERMINATED
        ? provision(life, operation)
        : operations.finish(operation, null);
  }

  public synchronized VmOperation stop(VmName name, String user) {
    return request(existing(name), "stop", user);
  }

  public synchronized VmOperation delete(VmName name, String user) {
    Life life = existing(name);
    life.doomed = true;
    return request(life, "delete", user);
  }

  /** Changes a VM's settings at once, as setMetadata and setScheduling do. */
  public synchronized VmOperation edit(
      VmName name, String type, String user, UnaryOperator<Vm> change) {
    Life life = existing(name);
    life.vm = change.apply(life.vm);
    return operations.finish(operations.begin(type, life.vm, user, ""), null);
  }

  /** The power is cut and comes back. */
  public synchronized VmOperation reset(VmName name, String user) {
    Life life = existing(name);
    if (life.guest != null && life.vm.status() == Status.RUNNING) {
      life.guest.powerOff();
      boot(life);
    }
    return edit(name, "reset", user, UnaryOperator.identity());
  }

  /** Ends a VM that is running. Returns whether it was. */
  public synchronized boolean end(VmName name, SystemEnd end) {
    Life life = lives.get(name);
    if (life == null
        || life.vm.status() != Status.RUNNING
        || (life.onNotice && end == SystemEnd.PREEMPTED)) {
      return false;
    }
    operations.begin(end.operationType(), life.vm, VmOperation.SYSTEM, "");
    boolean byGoogle = end == SystemEnd.PREEMPTED || end == SystemEnd.TIME_LIMIT;
    life.doomed |= byGoogle && life.vm.deletesItself();
    if (end == SystemEnd.PREEMPTED) {
      requireNonNull(life.guest).notice();
    }
    if (end == SystemEnd.HOST_ERROR) {
      halt(life);
      if (life.vm.restartsItself()) {
        later(life, pace.create(), () -> restart(life));
      }
    } else if (end == SystemEnd.PREEMPTED && life.vm.advanceNotice()) {
      life.onNotice = true;
      Duration shutdown = pace.notice().dividedBy(5);
      later(life, pace.notice().minus(shutdown), () -> shutDown(life, shutdown));
    } else {
      shutDown(life, pace.notice());
    }
    return true;
  }

  /** Cuts the power, leaving no operation and no log entry. */
  public synchronized void stopSilently(VmName name) {
    halt(existing(name));
  }

  public synchronized void powerOffAll() {
    lives.values().forEach(this::halt);
  }

  private void restart(Life life) {
    provision(
        life,
        operations.begin("compute.instances.automaticRestart", life.vm, VmOperation.SYSTEM, ""));
  }

  private VmOperation provision(Life life, VmOperation operation) {
    life.turn++;
    life.onNotice = false;
    life.vm = life.vm.withStatus(Status.PROVISIONING);
    Optional<Stock.Shortage> shortage = stock.take(life.vm.name().zone(), life.vm.capacity());
    life.holdsStock = shortage.isEmpty();
    int turn = life.turn;
    if (shortage.isPresent() && operation.type().equals("insert")) {
      later(life, pace.create().dividedBy(2), () -> life.vm = life.vm.withStatus(Status.STOPPING));
    }
    scheduler.afterHolding(
        this,
        pace.create()
            .plus(life.vm.capacity() == Capacity.FLEX_START ? stock.queueTime() : Duration.ZERO),
        () -> {
          if (life.turn == turn && shortage.isEmpty()) {
            boot(life);
          } else if (life.turn == turn) {
            life.vm = life.vm.withStatus(Status.TERMINATED);
            if (operation.type().equals("insert")) {
              lives.remove(life.vm.name());
            }
          }
          if (!operation.done()) {
            operations.finish(operation, shortage.orElse(null));
          }
        });
    return operation;
  }

  private void boot(Life life) {
    Vm vm = life.vm.withStatus(Status.RUNNING);
    life.vm = vm;
    String script = vm.metadata().getOrDefault(Vm.STARTUP_SCRIPT, "");
    Runnable powerOff =
        () -> later(life, Duration.ZERO, () -> end(vm.name(), SystemEnd.GUEST_SHUTDOWN));
    life.guest =
        guests.boot(
            new Guest.Host(vm.name().name(), vm.id(), script, vm.metadata(), Map.of(), powerOff));
  }

  private VmOperation request(Life life, String type, String user) {
    VmOperation operation = operations.begin(type, life.vm, user, "");
    life.awaitingHalt.add(operation);
    switch (life.vm.status()) {
      case RUNNING -> shutDown(life, pace.notice());
      case PROVISIONING, TERMINATED -> halt(life);
      case STOPPING -> {
        if (life.guest == null && !life.holdsStock) {
          halt(life); // It was on its way out of a failed insert.
        }
      }
    }
    return operation;
  }

  private void shutDown(Life life, Duration grace) {
    int turn = ++life.turn;
    life.vm = life.vm.withStatus(Status.STOPPING);
    later(life, grace, () -> halt(life));
    requireNonNull(life.guest).shutDown(() -> later(life, turn, Duration.ZERO, () -> halt(life)));
  }

  private void halt(Life life) {
    life.turn++;
    if (life.guest != null) {
      life.guest.powerOff();
    }
    if (life.doomed) {
      life.vm = life.vm.withStatus(Status.STOPPING);
      later(life, pace.delete(), () -> rest(life));
    } else {
      rest(life);
    }
  }

  private void rest(Life life) {
    life.vm = life.vm.withStatus(Status.TERMINATED);
    if (life.holdsStock) {
      life.holdsStock = false;
      stock.giveBack(life.vm.name().zone(), life.vm.capacity());
    }
    if (life.doomed) {
      lives.remove(life.vm.name(), life);
      if (life.guest != null) {
        life.guest.discard();
      }
    }
    life.awaitingHalt.forEach(operation -> operations.finish(operation, null));
    life.awaitingHalt.clear();
  }

  private Life existing(VmName name) {
    Life life = lives.get(name);
    if (life == null) {
      throw Denial.notFound(name);
    }
    return life;
  }

  private void later(Life life, Duration delay, Runnable work) {
    later(life, life.turn, delay, work);
  }

  private void later(Life life, int turn, Duration delay, Runnable work) {
    scheduler.afterHolding(
        this,
        delay,
        () -> {
          if (life.turn == turn) {
            work.run();
          }
        });
  }
}
