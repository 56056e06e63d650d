package dev.respot.sim;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.respot.command.Command;
import dev.respot.command.Command.Verb;
import dev.respot.command.PipelineDocument;
import dev.respot.decide.Commands;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import dev.respot.view.PipelineView;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One seed's run of a pipeline, through trouble and then calm. No stage may start early or twice,
 * none may be forgotten, and the cap must hold.
 */
final class PipelineScenario {
  private static final String NAME = "mt";
  private static final Duration TROUBLE = Duration.ofMinutes(10);
  private static final Duration CALM_LIMIT = Duration.ofHours(11);
  private static final String FILE =
      """
      pipeline: mt
      matrix: {pair: %s}
      maxRunning: %s
      defaults:
        command: [train]
        env: {STEP_SECONDS: 15, STEPS: 1}
        vm: {machineType: e2-small}
        zones: %s
        policy: {maxFaults: 1000, maxPreemptionsWithoutProgress: 1000, onStop: relaunch}
      tasks:
        - {name: score, after: ["teach-{pair}"]}
        - {name: "clean-{pair}", outputs: [result], env: {BUG: %s, BUG_UNTIL: 1}}
        - {name: "teach-{pair}", inputs: {in: "task:clean-{pair}/result"}, env: {VERSION: 0}}
      """;

  private final World world;
  private final SeededRandom random;
  private final Installation respot;
  private final List<String> pairs;
  private final int cap;
  private final String file;

  /** Every run so far, by its task. */
  private final Map<TaskId, Set<Ledger.Run>> runs = new HashMap<>();

  private int version;
  private int cancels;

  PipelineScenario(World world) {
    this.world = world;
    random = world.random;
    random.turnOnSome();
    random.turnOn(Fault.INTERLEAVED_HANDLER, Fault.SLOT_CLAIM_LATE); // Tasks race for slots.
    respot = world.install("first");
    pairs = random.pick(List.of(List.of("ca", "lt"), List.of("ca", "lt", "sl")));
    cap = random.pick(List.of(1, 1, 2, 2, Integer.MAX_VALUE));
    file =
        FILE.formatted(
            pairs,
            cap == Integer.MAX_VALUE ? "" : cap,
            World.ZONES,
            random.pick(List.of("''", "''", "1")));
    world.ledger.onStart(this::checkStart);
  }

  /** Throws a {@link Violation} if a rule is broken. */
  void run() {
    world.trace("the pipeline file:\n" + file);
    FaultProfile faultProfile = new FaultProfile(world);
    if (random.fires(Fault.SHORT_QUOTA)) {
      world.stock.setQuota(1);
    }
    submit();
    faultProfile.trouble(TROUBLE, this::meddle);
    faultProfile.calm(
        CALM_LIMIT, this::leftover, () -> view().ifPresentOrElse(this::attend, this::submit));
    checkEnding(view().orElseThrow());
  }

  private void submit() {
    if (respot.hasMachinesOfDeletedTasks()) {
      return;
    }
    String text = file.replace("VERSION: 0", "VERSION: " + version);
    respot.sendToPipeline(
        Verb.SUBMIT,
        NAME,
        request ->
            request
                .withDocument(new PipelineDocument("mt.yaml", text, List.of(), Map.of()))
                .withOnRestart(Command.OnRestart.RESTART));
  }

  private void meddle() {
    String task = random.pick(List.of("clean-", "teach-")) + random.pick(pairs);
    if (view().filter(pipeline -> pipeline.record().pending() == null).isPresent()) {
      respot.find(task).ifPresent(respot::maybeDeleteRecord);
    }
    if (random.fires(Fault.PIPELINE_PAUSED_OR_RESUMED)) {
      respot.sendToPipeline(
          random.pick(List.of(Verb.PAUSE, Verb.RESUME, Verb.RESUME)), NAME, request -> request);
    } else if (random.fires(Fault.PIPELINE_CANCELLED)) {
      cancels++;
      respot.sendToPipeline(Verb.CANCEL, NAME, request -> request);
    } else if (random.fires(Fault.PIPELINE_SUBMITTED_AGAIN)) {
      version += random.random.nextInt(2);
      submit();
    } else if (random.fires(Fault.DELETE)) {
      cancels += 1; // Either may make a task run again.
      respot.sendDelete(false, task, "score");
    } else if (random.fires(Fault.PAUSE_OR_RESUME)) {
      respot.send(random.pick(List.of(Verb.PAUSE, Verb.RESUME, Verb.RESUME)), task, null);
    } else if (random.fires(Fault.CANCEL)) {
      cancels++;
      respot.send(Verb.CANCEL, task, null);
    }
  }

  /** The user does only what a user must, so a task that respot forgot stays forgotten. */
  private void attend(PipelineView pipeline) {
    if (pipeline.record().pending() != null) {
      return;
    } else if (pipeline.records().stream().anyMatch(task -> task.state() == TaskState.CANCELLED)
        || (pipeline.state() != TaskState.RUNNING
            && pipeline.records().size() < pipeline.tasks().size())) {
      submit();
    } else {
      pipeline.records().stream()
          .filter(Commands::canResume)
          .forEach(task -> respot.send(Verb.RESUME, task.id().name(), null));
    }
  }

  private Optional<PipelineView> view() {
    return respot.queries.findPipeline(NAME).map(respot.queries::view);
  }

  private Optional<String> leftover() {
    return isOver()
        ? Optional.empty()
        : Optional.of("the pipeline has " + view().map(PipelineView::tally).orElse("no record"));
  }

  private boolean isOver() {
    return respot.isIdle()
        && world.units().isEmpty()
        && view().filter(pipeline -> pipeline.state() == TaskState.SUCCEEDED).isPresent();
  }

  private void checkStart(TaskId task, Ledger.Run run) {
    if (hasSucceeded(task)) {
      throw new Violation(task.path() + " started again after it had succeeded");
    }
    runs.computeIfAbsent(task, any -> new HashSet<>()).add(run);
    if (respot.deleted.contains(task)) {
      return;
    }
    List<TaskId> after = requireNonNull(respot.find(task.name()).orElseThrow().gate()).after();
    if (!after.stream().map(TaskId::name).toList().equals(producersOf(task.name()))
        || !after.stream().allMatch(this::hasSucceeded)) {
      throw new Violation(
          task.path() + " started before " + producersOf(task.name()) + " had all succeeded");
    }
    long running =
        runs.entrySet().stream()
            .filter(each -> !respot.deleted.contains(each.getKey()))
            .flatMap(each -> each.getValue().stream())
            .filter(Ledger.Run::isActive)
            .count();
    long launched =
        view().orElseThrow().records().stream()
            .filter(each -> each.attempt() != null || each.next() != null)
            .count();
    if (Math.max(running, launched) > cap) {
      throw new Violation(
          "%d tasks run and %d have asked for machines, and maxRunning is %d"
              .formatted(running, launched, cap));
    }
  }

  private List<String> producersOf(String task) {
    if (task.equals("score")) {
      return pairs.stream().map(pair -> "teach-" + pair).toList();
    }
    return task.startsWith("teach-") ? List.of(task.replace("teach-", "clean-")) : List.of();
  }

  private boolean hasSucceeded(TaskId task) {
    return runs.getOrDefault(task, Set.of()).stream().anyMatch(Ledger.Run::succeeded);
  }

  /** A cancel can meet a success on its way, and that task is then rightly run again. */
  private void checkEnding(PipelineView pipeline) {
    Set<TaskId> members = pipeline.records().stream().map(TaskRecord::id).collect(toSet());
    for (TaskRecord task : pipeline.records()) {
      String name = task.id().name();
      long successes =
          runs.keySet().stream().filter(id -> id.name().equals(name) && hasSucceeded(id)).count();
      if (!hasSucceeded(task.id()) || !members.containsAll(requireNonNull(task.gate()).after())) {
        throw new Violation(
            name + " counts as done, and has not run on the latest of the tasks before it");
      } else if (successes
          > 1 + cancels + respot.deleted.size() + (name.startsWith("clean-") ? 0 : version)) {
        throw new Violation(name + " was run again though nothing had changed");
      }
    }
    if (members.size() != 2 * pairs.size() + 1) {
      throw new Violation("the pipeline ended with only " + members);
    }
  }
}
