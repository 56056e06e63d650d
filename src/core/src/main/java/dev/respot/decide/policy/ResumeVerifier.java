package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.agent.Report;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.mirror.Period;
import dev.respot.checkpoint.mirror.Reading;
import dev.respot.checkpoint.scan.FirstSave;
import dev.respot.checkpoint.scan.FirstSave.Order;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.observation.Observation;
import dev.respot.record.Attempt;
import dev.respot.record.Change.Kind;
import dev.respot.record.Phrases;
import dev.respot.record.ResumeCheck;
import dev.respot.record.TaskRecord;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Program;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.time.Instant;

/** Says whether an attempt has resumed, and stops one that has started over. */
public final class ResumeVerifier {
  private ResumeVerifier() {}

  public static TaskRecord hear(TaskRecord record, Observation seen) {
    Attempt attempt = record.attempt();
    ResumePoint resume = attempt == null ? null : attempt.resume();
    if (attempt == null || resume == null || !attempt.awaitsResumeCheck()) {
      return record;
    }
    ScanResult scanResult = requireNonNullElse(seen.scanResult(), ScanResult.NONE);
    FirstSave first = scanResult.firstSave();
    boolean wasRead =
        scanResult.read() == Reading.CHOSEN
            || seen.reports().values().stream().anyMatch(Report::readCheckpoint);
    if (wasRead || (first != null && first.order() == Order.AHEAD)) {
      return record.withAttempt(attempt.withResumeCheck(ResumeCheck.CONFIRMED));
    }
    // What is only guessed to be a checkpoint may be a result, which no program reads again.
    return first != null
            && !resume.guessed()
            && startedOver(record, resume, first, scanResult.read())
        ? ignored(record, attempt, first, seen)
        : record;
  }

  /** The saves that an attempt made after it had started over count no more once it has ended. */
  public static TaskRecord settle(TaskRecord record, Attempt ended, Instant now) {
    Choice choice = record.progress().choice();
    if (!disregards(record, ended)) {
      return record;
    }
    boolean succeeded = requireNonNull(ended.end()).reason() == Reason.SUCCEEDED;
    return withChoice(
        record,
        succeeded
            ? choice.notAbandoning(ended.beganAt())
            : choice.abandoning(new Period(ended.beganAt(), now)));
  }

  /** Whether the attempt's own saves are being passed over. */
  public static boolean disregards(TaskRecord record, Attempt attempt) {
    return attempt.resumeCheck() == ResumeCheck.IGNORED
        && !record.spec().program().skipsResumeCheck();
  }

  /** When in doubt, it has not. */
  private static boolean startedOver(
      TaskRecord record, ResumePoint resume, FirstSave first, Reading read) {
    CheckpointSpec checkpoints = requireNonNull(record.spec().checkpoints());
    // A fine-tune counts its steps from zero, whatever run it started from.
    boolean isOwn =
        resume.uri().startsWith(checkpoints.uri().toString())
            && (checkpoints.startFrom() == null
                || !(resume.uri() + "/").startsWith(checkpoints.startFrom().toString()));
    return switch (read) {
      case NOTHING -> true;
      case UNKNOWN -> isOwn && first.order() == Order.BEHIND;
      case ANOTHER, CHOSEN -> false;
    };
  }

  private static TaskRecord ignored(
      TaskRecord record, Attempt attempt, FirstSave first, Observation seen) {
    String what =
        "attempt %d was given %s, %sand has saved %s"
            .formatted(
                attempt.number(),
                Phrases.checkpoint(requireNonNull(attempt.resume())),
                requireNonNull(seen.scanResult()).read() == Reading.NOTHING
                    ? "never read it, "
                    : "",
                Phrases.checkpoint(first.point()));
    Attempt validated = attempt.withResumeCheck(ResumeCheck.IGNORED);
    record =
        record
            .withAttempt(validated)
            .emit(Kind.STARTING_OVER, seen.now(), "The trainer started over: " + what + ".");
    if (!disregards(record, validated)) {
      return record;
    }
    record =
        withChoice(
            record, record.progress().choice().abandoning(new Period(attempt.beganAt(), null)));
    String why =
        "Paused, because the trainer started over: %s. %s Then run: respot resume %s -f FILE. If it is meant to, set resume.check: false."
            .formatted(what, likelyFix(record.spec().program()), record.id().name());
    return record.wantsToRun() ? record.comingTo(TaskState.PAUSED, why) : record;
  }

  private static String likelyFix(Program program) {
    if (program.resumeArgs().isEmpty()) {
      return program.resumesFromEnv()
          ? "Make it load the path in RESPOT_RESUME_FROM."
          : "Give it its resume flag with resume.args, like [--resume_from_checkpoint, \"{checkpoint}\"].";
    }
    return program.command().stream().anyMatch(word -> word.contains("$@"))
        ? "Check that \"$@\" follows the trainer in the command, and that resume.args are its resume flags."
        : "Check that resume.args are its resume flags, and that a script before it passes on \"$@\".";
  }

  private static TaskRecord withChoice(TaskRecord record, Choice choice) {
    return record.withProgress(record.progress().withChoice(choice));
  }
}
