package dev.respot.cli.render;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cli.terminal.Terminal;
import dev.respot.record.Phrases;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The resume point and the refusals, as people read them. */
public final class ResumeText {
  private ResumeText() {}

  public static void print(
      Terminal terminal,
      @Nullable String layout,
      @Nullable ResumePoint resume,
      List<Rejection> rejected) {
    terminal.say("Layout:  " + requireNonNullElse(layout, "none recognised"));
    if (resume != null) {
      terminal.say(
          "Resume:  "
              + resume.uri()
              + (resume.step() == null ? "" : " (step " + resume.step() + ")"));
      if (resume.unchecked()) {
        terminal.say("Note:    " + Phrases.unchecked(resume));
      }
    } else {
      terminal.say(
          "Resume:  "
              + (rejected.isEmpty() ? "no checkpoint was found" : "no checkpoint is whole"));
    }
    rejected.forEach(
        rejection -> terminal.say("Refused: " + rejection.uri() + ": " + rejection.why()));
  }
}
