package dev.respot.cli.client;

import dev.respot.admission.Preview;
import dev.respot.cli.terminal.Terminal;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.gcp.client.ApiError;
import dev.respot.machine.MachineSpec;
import dev.respot.placement.NoOffer;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferRanking;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import dev.respot.task.Program;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.shell.ShellWord;
import dev.respot.view.Formats;
import java.util.List;

/** Prints what a submit would ask the cloud for. */
public record DryRun(Client client, Terminal terminal) {

  private static final int RUNNERS_UP = 5;

  public void print(Submission submission) {
    terminal.note(Submission.places(List.of(submission.spec())));
    if (submission.spec().isOpen() && !client.isConnected()) {
      terminal.note(
          "The file is valid. Choosing among offers needs a deployment's catalog; set RESPOT_PROJECT or RESPOT_LOCAL to see the choice.");
      return;
    }
    Preview preview = client.preview(submission.spec(), true);
    TaskSpec spec = preview.spec();
    if (client.isConnected()) {
      NoOffer.refuse(submission.document()::error, spec, preview.catalog());
    }
    GoogleBackend<MachineSpec> backend = client.backend(spec);
    TaskRecord record = preview.decided(backend.shape(spec.machine()));
    record.outbox().forEach(change -> terminal.note(change.message()));
    Launch launch = record.next();
    if (launch == null) {
      return;
    }
    Offer chosen = launch.offer();
    printRivals(preview, chosen);
    try {
      String[] request =
          backend
              .request(chosen.machine(), launch.units().get(0), preview.boot(launch))
              .split("\n", 2);
      terminal.note(
          request[0] + (launch.size() == 1 ? "" : " (the first of " + launch.size() + ")"));
      terminal.out().println(Terminal.clean(request[1]));
    } catch (ApiError e) {
      throw e.asFault("reading the template");
    }
    Program program = spec.program();
    if (!program.command().isEmpty()) {
      terminal.note("It would run: " + ShellWord.joined(program.command()));
    }
    if (!program.resumeArgs().isEmpty()) {
      terminal.note(
          "A relaunch from a checkpoint appends: " + ShellWord.joined(program.resumeArgs()));
    }
    terminal.note("Nothing was sent.");
  }

  /** Standard output is the request's, so this goes beside the notes. */
  private void printRivals(Preview preview, Offer chosen) {
    List<Offer> others =
        preview.taskOffers().ranked().stream()
            .map(OfferRanking.RankedOffer::offer)
            .filter(offer -> offer.capacity() == chosen.capacity() && !offer.equals(chosen))
            .toList();
    if (!preview.spec().isOpen() && !chosen.isPriced()) {
      return;
    }
    terminal.note("The choice: " + words(chosen));
    others.stream()
        .limit(RUNNERS_UP)
        .forEach(offer -> terminal.note("Runner-up:  " + words(offer)));
    if (others.size() > RUNNERS_UP) {
      terminal.note(
          "(" + (others.size() - RUNNERS_UP) + " more; see them with: respot offers FILE)");
    }
  }

  private static String words(Offer offer) {
    return "%s in %s, %s, %s"
        .formatted(
            offer.machine().describe(),
            offer.zone(),
            offer.capacity().words(),
            offer.isPriced()
                ? Formats.usd(offer.usdPerHour()) + " an hour"
                : "at a price that is not known");
  }
}
