package dev.respot.cli.client;

import static java.util.Objects.requireNonNull;

import dev.respot.admission.Preview;
import dev.respot.base.BadInput;
import dev.respot.cli.terminal.Terminal;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.ApiError;
import dev.respot.placement.NoOffer;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Refuses an image or a machine type that is gone, and warns of one that is going.
 *
 * @param complaint makes the error for a key
 */
record MachineCheck(
    Client client, Terminal terminal, BiFunction<String, String, BadInput> complaint) {
  void run(TaskSpec spec) {
    if (!spec.isOpen()) {
      lookUp(spec);
      return;
    }
    Preview preview = client.preview(spec, false);
    NoOffer.refuse(complaint, preview.spec(), preview.catalog());
    preview.omissions().forEach(terminal::note);
    preview.likely().ifPresent(this::lookUp);
  }

  private void lookUp(TaskSpec spec) {
    String project = requireNonNull(client.settings.withDefaults(spec).project());
    List<Finding> findings;
    try {
      findings = client.backend(spec).checkExistence(spec.machine(), project, spec.zones());
    } catch (ApiError e) {
      // The deployment may be allowed more than this person, and its launch says the rest.
      terminal.note(
          "Warning: the image and the machine type could not be looked up: " + e.getMessage());
      return;
    }
    for (Finding finding : findings) {
      String words = finding.subject() + " " + finding.detail();
      if (finding.level() == Finding.Level.FAIL) {
        throw complaint.apply(spec.machine().backend(), words);
      } else if (finding.level() == Finding.Level.NOTE) {
        terminal.note("Warning: " + words);
      }
    }
  }
}
