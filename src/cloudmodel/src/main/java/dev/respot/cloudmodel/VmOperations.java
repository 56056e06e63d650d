package dev.respot.cloudmodel;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The operations that Compute remembers, by VM and by request id. */
public final class VmOperations {
  /** What a repeated request id does. Google does not say, so the simulation tries each. */
  public enum Repeats {
    /** The first operation comes back, its failure included. */
    RETURN_THE_FIRST,
    /** A request that failed is made anew. */
    RETRY_A_FAILURE,
    /** The id is not remembered, and the VM's name is the only guard. */
    ARE_FORGOTTEN
  }

  private final InstantSource clock;
  private final Consumer<VmOperation> auditLog;
  private final Map<String, VmOperation> byName = new HashMap<>();
  private final Map<VmName, List<String>> byTarget = new HashMap<>();
  private final Map<String, String> byRequestId = new HashMap<>();
  private Repeats repeats = Repeats.RETURN_THE_FIRST;
  private long count;

  VmOperations(InstantSource clock, Consumer<VmOperation> auditLog) {
    this.clock = clock;
    this.auditLog = auditLog;
  }

  public synchronized void setRepeats(Repeats repeats) {
    this.repeats = repeats;
  }

  public synchronized Optional<VmOperation> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  public synchronized List<VmOperation> on(VmName vm) {
    return byTarget.getOrDefault(vm, List.of()).stream()
        .map(name -> requireNonNull(byName.get(name)))
        .toList();
  }

  synchronized Optional<VmOperation> repeated(String requestId) {
    return Optional.ofNullable(byRequestId.get(requestId))
        .flatMap(this::named)
        .filter(first -> repeats != Repeats.ARE_FORGOTTEN)
        .filter(first -> first.failure() == null || repeats == Repeats.RETURN_THE_FIRST);
  }

  synchronized VmOperation begin(String type, Vm vm, String user, String requestId) {
    boolean system = user.equals(VmOperation.SYSTEM);
    Instant now = clock.instant();
    String name = (system ? "systemevent-" : "operation-") + now.toEpochMilli() + "-" + ++count;
    VmOperation operation =
        new VmOperation(name, type, vm.name(), vm.id(), user, requestId, now, system, null);
    byName.put(name, operation);
    byTarget.computeIfAbsent(vm.name(), target -> new ArrayList<>()).add(name);
    if (!requestId.isEmpty()) {
      byRequestId.put(requestId, name);
    }
    auditLog.accept(operation);
    return operation;
  }

  synchronized VmOperation finish(VmOperation operation, Stock.@Nullable Shortage failure) {
    VmOperation done = operation.withDone(true).withFailure(failure);
    byName.put(done.name(), done);
    auditLog.accept(done);
    return done;
  }
}
