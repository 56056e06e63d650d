package dev.respot.cli;

import dev.respot.cloud.Durations;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.Words;
import dev.respot.reconcile.TaskHistory;
import dev.respot.task.Timings;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A task's status as people read it. */
record StatusText(Terminal terminal) {
  private static final int MAX_ATTEMPTS = 30;
  private static final int MAX_WARNINGS = 3;
  private static final Set<Change.Kind> WARNINGS =
      EnumSet.of(
          Change.Kind.STARTING_OVER,
          Change.Kind.CHECKPOINT_SET_ASIDE,
          Change.Kind.DEADLINE_AT_RISK,
          Change.Kind.SETTING_DROPPED,
          Change.Kind.UNIT_LOST);

  void print(TaskHistory history, Timings timings) {
    TaskRecord record = history.record();
    String state = terminal.paint(record.state().name(), Terminal.Colour.of(record.state()));
    terminal.out().println(record.id().name() + "  " + state);
    terminal.say(record.note());
    terminal.say("Next: " + Outlook.of(record));
    printPlan(history, Bill.of(history, timings, Instant.now()));
    List<AttemptSummary> attempts = history.attempts();
    if (!attempts.isEmpty()) {
      terminal.say("");
      printAttempts(attempts);
      printLast(attempts);
    }
    printRefusals(history.refusals());
  }

  private void printPlan(TaskHistory history, Bill bill) {
    Instant deadline = history.record().spec().economy().deadline();
    if (history.record().attempts() > 0) {
      terminal.say("Used: " + bill.inWords() + ".");
    }
    if (bill.expectedFinish() != null) {
      String margin =
          deadline == null
              ? ""
              : bill.expectedFinish().isAfter(deadline)
                  ? ", " + Show.between(deadline, bill.expectedFinish()) + " AFTER the deadline"
                  : ", " + Show.between(bill.expectedFinish(), deadline) + " before the deadline";
      terminal.say("Expected finish: " + Show.time(bill.expectedFinish()) + margin + ".");
    }
    List<Change> warnings =
        history.changes().stream().filter(change -> WARNINGS.contains(change.kind())).toList();
    warnings.stream()
        .skip(Math.max(0, warnings.size() - MAX_WARNINGS))
        .forEach(change -> terminal.say("Note: " + change.message()));
    Stream.concat(
            history.attempts().stream().map(AttemptSummary::resumedFrom),
            Stream.of(history.record().progress().latest()))
        .filter(point -> point != null && point.unchecked())
        .reduce((earlier, later) -> later)
        .ifPresent(point -> terminal.say("Note: " + Words.unchecked(point)));
  }

  void printAttempts(List<AttemptSummary> attempts) {
    int hidden = Math.max(0, attempts.size() - MAX_ATTEMPTS);
    Table table =
        new Table(
            "ATTEMPT",
            "ZONE",
            "CAPACITY",
            "FROM",
            "RESUME",
            "RAN",
            "REASON",
            "SEEN IN",
            "EVIDENCE");
    for (AttemptSummary attempt : attempts.subList(hidden, attempts.size())) {
      Termination end = attempt.end();
      table.add(
          attempt.number(),
          attempt.zone(),
          attempt.capacity(),
          attempt.resumedFrom() == null ? "start" : Words.checkpoint(attempt.resumedFrom()),
          attempt.resumed().orElse(null),
          attempt.startedAt() == null
              ? null
              : Show.between(attempt.startedAt(), end == null ? Instant.now() : end.at()),
          end == null ? null : end.reason(),
          StatusJson.detection(attempt).map(Durations::format).orElse(null),
          end == null ? null : end.evidence());
    }
    table.print(terminal);
    if (hidden > 0) {
      terminal.say("(" + Show.count(hidden, "earlier attempt") + "; --json has them all)");
    }
  }

  private void printLast(List<AttemptSummary> attempts) {
    AttemptSummary attempt = attempts.get(attempts.size() - 1);
    terminal.say("");
    terminal.say("Placement of attempt " + attempt.number() + ": " + attempt.why());
    // While a task tries again, what went wrong is in the attempt before.
    AttemptSummary ended =
        attempt.end() == null && attempts.size() > 1 ? attempts.get(attempts.size() - 2) : attempt;
    if (ended.end() != null && !ended.end().lastLines().isEmpty()) {
      terminal.say("");
      terminal.say(
          ended.equals(attempt)
              ? "Its last lines:"
              : "The last lines of attempt " + ended.number() + ":");
      ended.end().lastLines().forEach(line -> terminal.say("  " + line));
    }
  }

  private void printRefusals(List<Change> refusals) {
    if (!refusals.isEmpty()) {
      terminal.say("");
      terminal.say(
          "Launches refused: "
              + refusals.size()
              + ". The latest: "
              + refusals.get(refusals.size() - 1).message());
    }
  }

  void printList(List<TaskRecord> records) {
    Table table = new Table("TASK", "STATE", "ATTEMPTS", "AGE", "NOW");
    for (TaskRecord record : records) {
      table.add(
          record.id().name(),
          record.state(),
          record.attempts(),
          Show.between(record.submittedAt(), Instant.now()),
          record.note());
    }
    table.print(terminal);
  }
}
