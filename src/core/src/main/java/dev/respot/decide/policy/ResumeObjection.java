package dev.respot.decide.policy;

import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.observation.Observation;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkDone;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Program;
import java.util.Optional;

/** Rule 6: the cases in which starting an attempt would lose work or load a torn save. */
public final class ResumeObjection {
  private ResumeObjection() {}

  /** Why the task must pause instead, with what a person can do about it. */
  public static Optional<String> objection(TaskRecord record, Observation seen) {
    ScanResult scanResult = seen.scanResult();
    if (scanResult == null) {
      return pause("its checkpoints cannot be read: " + seen.unreadable());
    }
    CheckpointSpec checkpoints = record.spec().checkpoints();
    if (checkpoints == null) {
      return Optional.empty();
    }
    ResumePoint resume = scanResult.resume();
    ResumePoint known = record.progress().latest();
    Long wanted = record.progress().choice().fromStep();
    String refused =
        scanResult.rejected().stream()
            .findFirst()
            .map(r -> " Refused " + Phrases.refusal(r) + ".")
            .orElse("");
    Program program = record.spec().program();
    if (resume == null && wanted != null) {
      return pause("there is no whole checkpoint at step " + wanted + "." + refused);
    } else if (resume == null && known != null && !known.guessed()) {
      return pause(
          "it had reached %s, and now no checkpoint can be used.%s Resuming starts it over."
              .formatted(Phrases.checkpoint(known), refused));
    } else if (checkpoints.localDir() == null
        && scanResult.rejected().stream()
            .anyMatch(each -> each.uri().equals(scanResult.frameworkPick()))
        && !program.pinsCheckpoint()) {
      return pause(
          ("the framework would by itself resume from %s.%s Move that away, or pass {checkpoint} in"
                  + " resume.args.")
              .formatted(scanResult.frameworkPick(), refused));
    } else if (resume != null && resume.step() == null && program.mentions(Program.STEP)) {
      return pause("resume.args needs {step}, and " + resume.uri() + " does not show its step.");
    }
    return Optional.empty();
  }

  /** Once a person has been told that the checkpoints are gone, a resume may start over. */
  public static TaskRecord acknowledged(TaskRecord record, Observation seen) {
    boolean gone =
        seen.scanResult() != null
            && seen.scanResult().resume() == null
            && record.progress().choice().fromStep() == null;
    return gone
        ? record.withProgress(record.progress().withLatest(null).withWorkDone(WorkDone.NONE))
        : record;
  }

  private static Optional<String> pause(String why) {
    return Optional.of("Paused, because " + why);
  }
}
