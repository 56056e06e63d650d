package dev.respot.sim;

import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Tpus;
import dev.respot.cloudmodel.VmOperations;
import dev.respot.command.Command.Verb;
import dev.respot.record.TaskRecord;
import dev.respot.sim.backend.ModelAdopted;
import dev.respot.task.Policy;
import dev.respot.task.TaskState;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One seed's run: a few tasks, a stretch of trouble, then calm in which everything must finish. */
final class Scenario {
  private static final Duration TROUBLE = Duration.ofMinutes(6);
  private static final Duration CALM_LIMIT = Duration.ofHours(9);

  /** The most that any task here needs at once. */
  private static final int SHORT_QUOTA = 3;

  private static final String LABELLED = "labelled";

  private record Task(Installation installation, String name, ObjectUri folder, String file) {}

  private final World world;
  private final SeededRandom random;
  private final StoreTrouble storeTrouble;
  private final FaultProfile faultProfile;
  private final List<Task> tasks = new ArrayList<>();
  private final List<String> usersVms = new ArrayList<>();

  Scenario(World world) {
    this.world = world;
    this.random = world.random;
    this.faultProfile = new FaultProfile(world);
    this.storeTrouble = new StoreTrouble(world);
  }

  /** Throws a {@link Violation} if a rule is broken. */
  void run() {
    random.turnOnSome();
    world.compute.operations().setRepeats(random.pick(List.of(VmOperations.Repeats.values())));
    world.tpus.setSliceLoss(random.pick(List.of(Tpus.SliceLoss.values())));
    addTasks(world.install("first"), random.pick(List.of(1, 1, 2)));
    if (random.fires(Fault.SECOND_DEPLOYMENT)) {
      addTasks(world.install("second"), 1);
    } else if (random.fires(Fault.LABELLED_VM)) {
      usersVms.add(world.createOwnVm(LABELLED, ModelAdopted.KEEP_ALIVE).name().name());
    }
    if (random.fires(Fault.SHORT_QUOTA)) {
      world.stock.setQuota(SHORT_QUOTA);
    }
    faultProfile.trouble(TROUBLE, () -> meddle(random.pick(tasks)));
    faultProfile.calm(CALM_LIMIT, this::leftover, this::attend);
    for (Task task : tasks) {
      if (task.file().contains("gpus") && task.installation().deleted.isEmpty()) {
        new BillAudit(world, task.installation(), task.name()).check();
      }
      Policy policy = TaskFile.parse(TaskDocument.of("", task.file(), List.of())).policy();
      task.installation()
          .messages
          .changes
          .forEach(
              (id, changes) -> {
                if (id.name().equals(task.name())
                    && !task.installation().deleted.contains(id)
                    && !task.installation().forgotten.contains(id)) {
                  new Audit(world, task.installation(), id, List.copyOf(changes.values()), policy)
                      .check();
                }
              });
    }
  }

  private void addTasks(Installation installation, int count) {
    boolean share = count > 1 && random.fires(Fault.SHARED_FOLDER);
    Duration firstSubmit = random.seconds(21, 30);
    for (int i = 0; i < count; i++) {
      String name = "task-" + i;
      String folder =
          "gs://runs/"
              + installation.settings.deployment().name()
              + "/"
              + (share ? "shared" : name);
      Task task =
          new Task(
              installation,
              name,
              ObjectUri.parse(folder + "/"),
              RandomTasks.next(name, folder, world, installation));
      tasks.add(task);
      if (task.file().contains("existingVm")) {
        usersVms.add(name);
      }
      world.trace("the task file:\n" + task.file());
      world.time.after(firstSubmit, () -> installation.send(Verb.SUBMIT, task.name(), task.file()));
    }
  }

  private void meddle(Task task) {
    Installation installation = task.installation();
    Optional<TaskRecord> record = installation.find(task.name());
    record.ifPresent(found -> storeTrouble.strike(installation, found));
    if (task.folder().lastPart().equals(task.name()) && !usersVms.contains(task.name())) {
      record.ifPresent(installation::maybeDeleteRecord);
    }
    boolean canResume =
        record
            .filter(found -> found.spec().canResume())
            .filter(found -> found.state() == TaskState.PAUSED || found.state() == TaskState.FAILED)
            .isPresent();
    if (canResume && random.fires(Fault.RESUME_WITH_FILE_OR_STEP)) {
      resumeDifferently(task);
    } else if (random.fires(Fault.PAUSE_OR_RESUME)) {
      installation.send(
          random.pick(List.of(Verb.PAUSE, Verb.RESUME, Verb.RESUME)), task.name(), null);
    } else if (random.fires(Fault.CANCEL)) {
      installation.send(Verb.CANCEL, task.name(), null);
    } else if (!usersVms.contains(task.name()) && random.fires(Fault.DELETE)) {
      installation.sendDelete(random.random.nextBoolean(), task.name());
    } else if (random.fires(Fault.RESUBMIT)) {
      installation.send(Verb.SUBMIT, task.name(), task.file());
    }
  }

  /** A task that prunes goes on without {@code keep}, and any other goes back to its first step. */
  private void resumeDifferently(Task task) {
    if (task.file().contains("keep: 1")) {
      List<String> keepAll = List.of("checkpoints.keep=", "env.KEEP=all");
      task.installation()
          .send(Verb.RESUME, task.name(), TaskDocument.of("", task.file(), keepAll), null);
    } else {
      world.ledger.askedFor(task.folder(), 1);
      task.installation().send(Verb.RESUME, task.name(), null, 1L);
    }
  }

  /** The user does only what a user must: send a lost submit again, and resume what is paused. */
  private void attend() {
    for (Task task : tasks) {
      TaskState state = task.installation().find(task.name()).map(TaskRecord::state).orElse(null);
      if (state == null || state == TaskState.PAUSED) {
        task.installation()
            .send(
                state == null ? Verb.SUBMIT : Verb.RESUME,
                task.name(),
                state == null ? task.file() : null);
      }
    }
    Installation first = world.installations.get(0);
    if (first.find(LABELLED).filter(found -> found.state() == TaskState.PAUSED).isPresent()) {
      first.send(Verb.RESUME, LABELLED, null);
    }
  }

  private Optional<String> leftover() {
    for (Task task : tasks) {
      Installation installation = task.installation();
      if (installation
          .find(task.name())
          .filter(found -> found.isSettled() && found.state().isFinished())
          .isEmpty()) {
        return Optional.of(
            "task "
                + task.name()
                + " has not finished: "
                + installation.find(task.name()).map(TaskRecord::note).orElse("it has no record"));
      } else if (!installation.isIdle()) {
        return Optional.of("a message is still unacknowledged, or the sweep's index is not empty");
      }
    }
    if (world.installations.get(0).find(LABELLED).filter(TaskRecord::wantsToRun).isPresent()) {
      return Optional.of("the labelled VM has not finished its work");
    } else if (!world.units().containsAll(usersVms)) {
      throw new Violation("a user's own VM was deleted");
    }
    return world.units().stream()
        .filter(unit -> !usersVms.contains(unit))
        .findFirst()
        .map(unit -> unit + " is still there");
  }
}
