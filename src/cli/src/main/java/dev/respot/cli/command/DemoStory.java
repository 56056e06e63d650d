package dev.respot.cli.command;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Unit;
import dev.respot.base.Hashes;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Submission;
import dev.respot.cli.render.StatusText;
import dev.respot.cli.report.ReportPage;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.VmName;
import dev.respot.localcloud.LocalCloud;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.ChangeFeed;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Plays the cloud's part in the demo, and narrates what respot stores in answer. */
final class DemoStory {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Pattern LOSS = Pattern.compile("step \\d+ +loss [\\d.]+");
  private static final String FINAL_WEIGHTS = "final.json";

  private final LocalCloud cloud;
  private final Path machines;
  private final Path workdir;
  private final Terminal terminal;
  private final Client client;
  private final Instant began = Instant.now();
  private final Set<String> linesTold = new HashSet<>();
  private int preemptions;

  DemoStory(LocalCloud cloud, Path cloudFolder, Path workdir, Terminal terminal) {
    this.cloud = cloud;
    this.machines = cloudFolder.resolve("machines");
    this.workdir = workdir;
    this.terminal = terminal;
    this.client = Client.local(cloudFolder);
  }

  /** Returns whether the task ended with the weights of an uninterrupted run. */
  boolean tell() throws IOException, InterruptedException {
    Submission submission = Submission.read(workdir.resolve("task.yaml"), List.of(), terminal);
    Zone soldOut = submission.spec().zones().get(1);
    cloud.stock().setAvailable(soldOut, Capacity.SPOT, false);
    terminal.sayNow("Training a small neural network on Spot. " + soldOut + " is sold out.");
    terminal.sayNow("");
    submission.send(client, terminal, false);
    String name = submission.spec().name();
    ChangeFeed feed = new ChangeFeed(client.tasks, client.require(name).id(), 0);
    Optional<TaskRecord> ended =
        client.awaitRecord(
            name,
            PATIENCE,
            record -> {
              feed.upTo(record).forEach(change -> narrate("respot", change.message()));
              watchTrainer(record);
              return record.state().isAtRest() && record.units().isEmpty();
            });
    TaskRecord record = ended.orElseGet(() -> client.require(name));
    terminal.say("");
    new StatusText(terminal).printAttempts(client.tasks.view(record).attempts());
    terminal.say("");
    if (record.state() != TaskState.SUCCEEDED) {
      terminal.error("the demo's task is " + record.state() + ": " + record.note());
      return false;
    }
    terminal.sayNow(
        "The task is " + record.state() + ". Machines left: " + cloud.compute().all().size() + ".");
    return compareWeights(requireNonNull(record.spec().checkpoints()).uri());
  }

  void report(Path file) throws IOException {
    ReportPage.read(client, client.tasks.all().records(), Instant.now()).write(file);
    terminal.say("Open the report in a browser: " + file.toAbsolutePath().toUri());
  }

  private void watchTrainer(TaskRecord record) {
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return;
    }
    Unit unit = attempt.units().get(0);
    List<String> log = machineLog(unit, attempt.number());
    log.stream()
        .filter(line -> LOSS.matcher(line).matches() && linesTold.add(attempt.number() + line))
        .forEach(line -> narrate("trainer", line));
    long saves = log.stream().filter(line -> line.startsWith("saved")).count();
    boolean saving = !log.isEmpty() && log.get(log.size() - 1).startsWith("saving");
    if (preemptions == 0 && saves >= 2 && saving) {
      preempt(unit, "Preempting the VM in the middle of a save.");
    } else if (preemptions == 1 && attempt.number() == 2 && saves >= 2) {
      preempt(unit, "Preempting this VM too.");
    }
  }

  private void preempt(Unit unit, String words) {
    preemptions++;
    narrate("cloud", words);
    cloud.compute().end(VmName.of(unit), Compute.SystemEnd.PREEMPTED);
  }

  /** Read on the machine itself, since the shipped log lags too much to catch a save. */
  private List<String> machineLog(Unit unit, int attempt) {
    try (Stream<Path> files = Files.walk(machines, 4)) {
      Optional<Path> log =
          files
              .filter(
                  file ->
                      file.endsWith("attempt-" + attempt + ".log")
                          && file.toString().contains(unit.name()))
              .findFirst();
      return log.isPresent() ? Files.readAllLines(log.get()) : List.of();
    } catch (IOException | UncheckedIOException e) {
      return List.of(); // Another machine was being deleted; the next look will do.
    }
  }

  private void narrate(String speaker, String words) {
    double seconds = Duration.between(began, Instant.now()).toMillis() / 1000.0;
    terminal.sayNow(String.format(Locale.ROOT, "%5.1fs  %-7s  %s", seconds, speaker, words));
  }

  private boolean compareWeights(ObjectUri checkpoints) throws IOException, InterruptedException {
    new ProcessBuilder("python3", "train.py", "--output_dir", "uninterrupted", "--no_pauses")
        .directory(workdir.toFile())
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start()
        .waitFor();
    String expected =
        Hashes.hex(Files.readAllBytes(workdir.resolve("uninterrupted").resolve(FINAL_WEIGHTS)), 12);
    String actual =
        client
            .files()
            .read(checkpoints.resolve(FINAL_WEIGHTS))
            .map(content -> Hashes.hex(content.bytes(), 12))
            .orElse("none");
    if (!actual.equals(expected)) {
      terminal.error(
          "the final weights ("
              + actual
              + ") differ from an uninterrupted run's ("
              + expected
              + ")");
      return false;
    }
    terminal.say(
        "The final weights equal those of an uninterrupted run (SHA-256 " + actual + "…).");
    return true;
  }
}
