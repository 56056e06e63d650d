package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.backend.Unit;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.VmName;
import dev.respot.command.Command.Verb;
import dev.respot.command.Receipt;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.record.TaskHistory;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.task.file.TaskDocument;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.view.CostSummary;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** One task called "run" in a world where only what the test does goes wrong. */
final class Stage implements AutoCloseable {
  static final String TASK = "run";
  static final ObjectUri ROOT = ObjectUri.parse("gs://runs/run/");
  static final String PRICES =
      "prices={us-central1-a: {spot: 10, onDemand: 80}, us-central1-b: {spot: 30, onDemand: 80}, us-east4-a: {spot: 60, onDemand: 80}}";

  /** A type that {@link ModelCatalog} has prices for. */
  static final String LISTED_TYPE = "vm.machineType=g2-standard-8";

  private static final String FILE =
      """
      name: run
      command: [train]
      env: {STEPS: 4}
      vm: {machineType: a2-highgpu-1g}
      zones: [us-central1-a, us-central1-b, us-east4-a]
      checkpoints: {uri: "gs://runs/run", pattern: "step-{step}", marker: DONE}
      resume: {args: ["{step}"]}
      """;

  final World world;
  final Installation respot;

  Stage(long seed) {
    world = new World(new SeededRandom(seed), Sabotage.NONE);
    world.time.workLimit = Long.MAX_VALUE;
    respot = world.install("respot");
  }

  Stage() {
    this(1);
  }

  /** Submits the task with these {@code --set} values. */
  void submit(String... overrides) {
    respot.send(Verb.SUBMIT, TASK, TaskDocument.of("run.yaml", FILE, List.of(overrides)), null);
    until(() -> respot.find(TASK).isPresent());
  }

  /** These {@code --set} values, after those that leave the machine type and the zone open. */
  static List<String> open(String... more) {
    return Stream.concat(
            Stream.of("vm={gpus: [A100-80GB, L4]}", "zones=", "regions=us"), Stream.of(more))
        .toList();
  }

  void submitOpen(String... more) {
    awaitCatalog();
    submit(open(more).toArray(String[]::new));
  }

  ObjectUri catalog() {
    return respot.settings.paths().catalog();
  }

  void awaitCatalog() {
    until(() -> world.buckets.stat(catalog()).isPresent());
    pass(Duration.ofMinutes(3));
  }

  /** Sends a command for any task, with the usual file and these changes unless they are null. */
  void send(Verb verb, String task, List<String> overrides) {
    respot.send(
        verb,
        task,
        overrides == null
            ? null
            : TaskDocument.of("run.yaml", FILE.replace("name: run", "name: " + task), overrides),
        null);
  }

  /** As {@link #send}, and returns the answer. */
  Receipt ask(Verb verb, String task, List<String> overrides) {
    send(verb, task, overrides);
    return awaitReceipt(respot.sent.get(respot.sent.size() - 1).id());
  }

  Receipt awaitReceipt(String command) {
    ObjectUri uri = respot.settings.paths().receipt(command);
    until(() -> world.buckets.stat(uri).isPresent());
    return new DocumentStore(world.buckets).get(uri, Receipt.class).orElseThrow();
  }

  /** Does something once, just before the first such call on a name that holds the text. */
  void before(FaultyStore.Access wanted, String text, Runnable work) {
    world.beforeStoreCall =
        (access, uri) -> {
          if (access == wanted && uri.toString().contains(text)) {
            world.beforeStoreCall = (later, other) -> {};
            work.run();
          }
        };
  }

  /** From now on, fails every such call on a name that holds the text. */
  void fail(FaultyStore.Access wanted, String text, CloudFault.Kind kind) {
    world.beforeStoreCall =
        (access, uri) -> {
          if (access == wanted && uri.toString().contains(text)) {
            throw new CloudFault(kind, "it fails");
          }
        };
  }

  void failLooks() {
    world.beforeBackendCall =
        call -> {
          if (call == FaultyBackend.Call.LOOK) {
            throw new CloudFault(CloudFault.Kind.DENIED, "403");
          }
        };
  }

  void mendLooks() {
    world.beforeBackendCall = call -> {};
  }

  void pass(Duration time) {
    world.time.run(time);
  }

  void emptyEveryZone() {
    World.ZONES.forEach(zone -> world.stock.setAvailable(zone, Capacity.SPOT, false));
  }

  void send(Verb verb) {
    int before = record().commands();
    respot.send(verb, TASK, null);
    until(() -> record().commands() > before);
  }

  void until(BooleanSupplier condition) {
    for (int seconds = 0; !condition.getAsBoolean(); seconds += 2) {
      if (seconds > 2 * 86_400) {
        throw new AssertionError("it never came to that:\n" + world.traced());
      }
      world.time.run(Duration.ofSeconds(2));
    }
  }

  TaskRecord record() {
    return respot.find(TASK).orElseThrow();
  }

  /** Runs until that attempt's command has started, and returns its units. */
  List<Unit> running(int attempt) {
    until(() -> record().attempts() == attempt && record().state() == TaskState.RUNNING);
    return record().attempt().units();
  }

  void untilStep(long step) {
    until(() -> world.ledger.saves(ROOT).contains(step));
  }

  void preempt(int attempt) {
    world.preempt(running(attempt).get(0).name());
  }

  void end(int attempt, Compute.SystemEnd end) {
    world.compute.end(VmName.of(running(attempt).get(0)), end);
  }

  /** Runs until the task is at rest with nothing left, and returns its state. */
  TaskState rest() {
    until(
        () ->
            !record().wantsToRun()
                && record().attempt() == null
                && record().outbox().isEmpty()
                && world.units().isEmpty());
    return record().state();
  }

  /** Runs to the end while Spot comes and goes, and every machine is preempted at each turn. */
  void assertMeetsItsDeadlineInARoughMarket() {
    while (record().wantsToRun()) {
      world.time.run(world.random.upTo(Duration.ofMinutes(40)));
      World.ZONES.forEach(
          zone ->
              world.stock.setAvailable(zone, Capacity.SPOT, world.random.random.nextInt(3) == 0));
      world.units().forEach(world::preempt);
    }

    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    List<AttemptSummary> attempts = attempts();
    assertThat(attempts.get(attempts.size() - 1).end().at())
        .as(world::traced)
        .isBefore(record().spec().costSpec().deadline());
  }

  TaskHistory history() {
    return respot.queries.view(record()).history();
  }

  List<AttemptSummary> attempts() {
    return history().attempts();
  }

  List<String> ran() {
    return attempts().stream()
        .map(each -> each.machine() + " " + each.zone() + " " + each.capacity())
        .toList();
  }

  CostSummary cost() {
    return CostSummary.of(history(), respot.settings.timings(), world.time.instant());
  }

  List<Reason> reasons() {
    return attempts().stream()
        .filter(attempt -> attempt.end() != null)
        .map(attempt -> attempt.end().reason())
        .toList();
  }

  List<Long> resumeSteps() {
    return attempts().stream()
        .map(attempt -> attempt.resumedFrom() == null ? 0 : attempt.resumedFrom().step())
        .toList();
  }

  List<Change.Kind> kinds() {
    return history().changes().stream().map(Change::kind).toList();
  }

  /** The entry that the cloud would log for that end of the unit, at that time. */
  static MachineEvent entry(Unit unit, Reason reason, Instant at) {
    return MachineEvent.other("")
        .withMachine(unit.name())
        .withMachineId(unit.machineId())
        .withAt(at)
        .withOperation("op")
        .ended(reason, "as logged", null);
  }

  @Override
  public void close() {
    world.close();
  }
}
