package dev.respot.cli.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.base.BadInput;
import dev.respot.base.Bundled;
import dev.respot.base.Durations;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Submission;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cli.transfer.LogReader;
import dev.respot.cloud.CloudFault;
import dev.respot.command.Command.Verb;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.Finding.Level;
import dev.respot.localcloud.Folders;
import dev.respot.machine.Zone;
import dev.respot.record.Attempt;
import dev.respot.record.Change;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import dev.respot.view.Formats;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes one small task through a real preemption, and tells each hop with its time. */
public final class Drill implements AutoCloseable {
  private static final String APPLY =
      "run terraform apply, which makes the grants; just after one, wait a few minutes and try again";
  private static final int LOG_LINES = 3;

  private final Client client;
  private final Terminal terminal;
  private final Duration patience;
  private final Consumer<Finding> tell;
  private final String name;
  private final Path workdir;
  private final Submission task;
  private volatile boolean isSent;

  /** Reads the drill's task with the user's changes to it, and sends nothing yet. */
  public Drill(
      Client client,
      Terminal terminal,
      List<String> overrides,
      Duration patience,
      Consumer<Finding> tell)
      throws IOException {
    this.client = client;
    this.terminal = terminal;
    this.patience = patience;
    this.tell = tell;
    String fresh = "drill-" + TaskId.fresh("drill", new SecureRandom()).uid();
    Deployment deployment = client.settings.deployment();
    String uri = "gs://%s-%s-checkpoints/{name}".formatted(deployment.project(), deployment.name());
    workdir = Files.createTempDirectory("respot-drill");
    try {
      Bundled.copy("cli/drill/", List.of("task.yaml", "train.py"), workdir);
      List<String> all =
          Stream.concat(Stream.of("name=" + fresh, "checkpoints.uri=" + uri), overrides.stream())
              .toList();
      task = Submission.read(workdir.resolve("task.yaml"), all, terminal);
    } catch (IOException | BadInput e) {
      Folders.delete(workdir);
      throw e;
    }
    name = task.spec().name();
    CheckpointSpec checkpoints = task.spec().checkpoints();
    if (!name.equals(fresh)
        || checkpoints == null
        || !checkpoints.uri().name().contains(fresh)
        || !task.spec().policy().spot()) {
      Folders.delete(workdir);
      throw new BadInput(
          "--set: the drill needs its own name, Spot capacity, and a new folder for its checkpoints, like checkpoints.uri=gs://my-bucket/{name}");
    }
  }

  public Submission task() {
    return task;
  }

  /** What it will create, for the user to read first. */
  public String plan() {
    TaskSpec spec = task.spec();
    return "The drill creates the task %s and, one after the other, two Spot machines (%s) in %s. It preempts the first, and deletes both. A few small files stay under %s."
        .formatted(
            name,
            spec.machine().describe(),
            spec.regions() != null
                ? spec.regions().words()
                : spec.zones().stream()
                    .map(Zone::region)
                    .distinct()
                    .collect(Collectors.joining(" or ")),
            checkpoints().uri());
  }

  /** Stops at the first hop that fails. Its machines go either way. */
  public void run() {
    if (hop("submit", APPLY + ", and check that you are in its operators", this::submit)) {
      var unused =
          await(
                  "launch",
                  "check the quota and the zones; if a permission is named, " + APPLY,
                  launched(1))
              && await(
                  "agent",
                  "check that the network reaches Google's APIs, and "
                      + APPLY
                      + " of the training account",
                  this::started)
              && await(
                  "save",
                  "the training account must be able to write the checkpoint bucket; " + APPLY,
                  record -> saved(1))
              && preemptAndRecover();
    }
    if (isSent) {
      hop(
          "clean-up",
          "read onCommand's log, and delete what is labelled respot-task=" + name,
          this::cleanUp);
    }
  }

  private boolean preemptAndRecover() {
    Attempt first = client.require(name).attempt();
    if (first == null) {
      return hop(
          "preemption",
          "run the drill again",
          () -> {
            throw failure("Google took the machine before the drill could");
          });
    }
    client.tasks.view(client.require(name)).history().changes().stream()
        .filter(change -> change.kind() == Change.Kind.SETTING_DROPPED)
        .forEach(change -> tell.accept(new Finding(Level.NOTE, "launch", change.message())));
    Unit unit = first.units().get(0);
    return hop(
            "preemption", APPLY + ", and check that you are in its operators", () -> preempt(unit))
        && await("reason", "read both functions' logs", record -> diagnosed(record, first.number()))
        && await(
            "log sink",
            "the sweep hides this, at the price of slow relaunches; check the sink's filter and exclusions, and that its writer may publish to the events topic",
            record -> logged(unit))
        && await("relaunch", "check the quota and the zones", launched(first.number() + 1))
        && await(
            "resume",
            "the training account must be able to read the checkpoint bucket; " + APPLY,
            this::resumed);
  }

  private String submit() {
    try {
      isSent = true;
      task.send(client, terminal, false);
      return "the deployment accepted " + name;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      isSent = client.tasks.find(name).isPresent();
    }
  }

  private Function<TaskRecord, Optional<String>> launched(int attempt) {
    return record ->
        client.tasks.view(record).attempts().stream()
            .filter(each -> each.number() >= attempt)
            .findFirst()
            .map(each -> each.units().get(0).name() + " is up in " + each.zone());
  }

  private Optional<String> started(TaskRecord record) {
    return Optional.of("it got the task and the code, and started the command")
        .filter(any -> record.state() == TaskState.RUNNING);
  }

  private Optional<String> saved(long step) {
    return Optional.ofNullable(
            CheckpointScan.resumePoint(client.files(), checkpoints(), Choice.NEWEST))
        .filter(point -> requireNonNullElse(point.step(), 0L) >= step)
        .map(point -> Phrases.checkpoint(point) + " is whole in the bucket");
  }

  private String preempt(Unit unit) {
    Outcome outcome = client.backend(task.spec()).preempt(unit, 0);
    if (outcome instanceof Outcome.Refused refused) {
      throw failure(refused.refusal().detail());
    }
    return "asked the cloud to preempt " + unit.name();
  }

  private Optional<String> diagnosed(TaskRecord record, int attempt) {
    Termination end = client.tasks.view(record).attempts().get(attempt - 1).end();
    if (end != null && end.reason() != Reason.PREEMPTED) {
      throw failure("attempt " + attempt + " ended as " + end.reason() + ": " + end.evidence());
    }
    return Optional.ofNullable(end).map(it -> "PREEMPTED, since " + it.evidence());
  }

  /** Any end will do: a VM that respot deletes during its notice may log only that. */
  private Optional<String> logged(Unit unit) {
    return Optional.of("it told of the end of " + unit.name())
        .filter(any -> client.deployment.hasEventOf(unit));
  }

  private Optional<String> resumed(TaskRecord record) {
    return record.goal() == TaskState.SUCCEEDED
        ? saved(2).map(any -> "the command read step 1 back, saved step 2, and succeeded")
        : Optional.empty();
  }

  private String cleanUp() {
    cancel();
    return client
        .awaitRecord(
            name, patience, record -> record.state().isFinished() && record.units().isEmpty())
        .map(any -> "the cloud shows that no machine is left")
        .orElseThrow(() -> failure("a machine is still there after " + Durations.format(patience)));
  }

  private void cancel() {
    if (isSent
        && client
            .tasks
            .find(name)
            .filter(record -> record.wantsToRun() || record.goal() == TaskState.PAUSED)
            .isPresent()) {
      client.control(name, Verb.CANCEL, request -> request);
    }
    isSent = false;
  }

  /** A task that has given up ends the wait at once. */
  private boolean await(String subject, String fix, Function<TaskRecord, Optional<String>> look) {
    Supplier<Optional<String>> unlessStopped =
        () -> {
          TaskRecord record = client.require(name);
          Optional<String> seen = look.apply(record);
          if (seen.isEmpty() && !record.wantsToRun() && record.goal() != TaskState.SUCCEEDED) {
            throw failure(Phrases.clause(record.note()));
          }
          return seen;
        };
    return hop(
        subject,
        fix,
        () -> client.await(patience, unlessStopped).orElseThrow(() -> failure(overdue())));
  }

  private String overdue() {
    TaskRecord record = client.require(name);
    StringWriter log = new StringWriter();
    new LogReader(client.files(), client.settings.paths().logs(record.id(), record.attempts()))
        .printNew(new PrintWriter(log));
    List<String> troubles =
        log.toString()
            .lines()
            .filter(line -> line.startsWith("[respot] could not"))
            .limit(LOG_LINES)
            .toList();
    return "it did not happen in %s (%s)"
        .formatted(
            Durations.format(patience),
            troubles.isEmpty() ? Phrases.clause(record.note()) : String.join("; ", troubles));
  }

  private boolean hop(String subject, String fix, Supplier<String> work) {
    Instant began = Instant.now();
    Finding finding = Doctor.attempt(subject, fix, work);
    boolean passed = finding.level() == Level.OK;
    tell.accept(
        passed
            ? new Finding(
                Level.OK,
                subject,
                finding.detail() + " (" + Formats.between(began, Instant.now()) + ")")
            : finding);
    return passed;
  }

  private static CloudFault failure(String what) {
    return new CloudFault(CloudFault.Kind.DENIED, what);
  }

  private CheckpointSpec checkpoints() {
    return requireNonNull(task.spec().checkpoints());
  }

  /** Also after Ctrl-C, so that no machine waits for a preemption that never comes. */
  @Override
  public synchronized void close() {
    Folders.delete(workdir);
    cancel();
  }
}
