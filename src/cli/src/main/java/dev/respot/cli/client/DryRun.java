package dev.respot.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cli.Terminal;
import dev.respot.cloud.Deployment;
import dev.respot.decide.Decider;
import dev.respot.decide.phase.Pass;
import dev.respot.gcp.ApiError;
import dev.respot.gcp.GoogleBackend;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.MachineSpec;
import dev.respot.task.Program;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.view.Formats;
import java.time.Instant;

/** Prints what a submit would ask the cloud for. */
public record DryRun(Client client, Terminal terminal) {

  public void print(TaskSpec written) {
    Deployment deployment = client.settings.deployment();
    Instant now = Instant.now();
    TaskSpec spec =
        written
            .withProject(requireNonNullElse(written.project(), deployment.project()))
            .withServiceAccount(
                requireNonNullElse(written.serviceAccount(), deployment.trainingAccount()))
            .withEconomy(written.economy().acceptedAt(now));
    GoogleBackend<MachineSpec> backend = GoogleBackend.of(client.ports.backends(), spec.machine());
    Pass pass =
        new Pass(
            Observation.at(now),
            deployment.id(),
            backend.shape(spec.machine()),
            client.settings.timings());
    TaskRecord record =
        Decider.decide(
            TaskRecord.create(new TaskId(spec.name(), "dryrun"), spec, null, "(a random key)", now),
            pass);
    record.outbox().forEach(change -> terminal.note(change.message()));
    Launch launch = record.next();
    if (launch == null) {
      return;
    }
    try {
      String[] request =
          backend
              .request(spec.machine(), launch.units().get(0), client.settings.boot(record))
              .split("\n", 2);
      terminal.note(
          request[0] + (launch.size() == 1 ? "" : " (the first of " + launch.size() + ")"));
      terminal.out().println(Terminal.clean(request[1]));
    } catch (ApiError e) {
      throw e.asFault("reading the template");
    }
    Program program = spec.program();
    if (!program.command().isEmpty()) {
      terminal.note("It would run: " + Formats.words(program.command()));
    }
    if (!program.resumeArgs().isEmpty()) {
      terminal.note("A relaunch from a checkpoint appends: " + Formats.words(program.resumeArgs()));
    }
    terminal.note("Nothing was sent.");
  }
}
