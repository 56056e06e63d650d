package dev.respot.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.base.Hashes;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.deployment.Paths;
import dev.respot.record.AttemptSummary;
import dev.respot.termination.MachineEnds;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Termination;
import dev.respot.termination.TerminationRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The record of ends of all machines in the watched projects, managed or not. */
public record Terminations(DocumentStore documentStore, Paths paths) {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd/HHmmss").withZone(ZoneOffset.UTC);

  /** How far before a window to read, for the ends that a stop inside it may merely follow. */
  private static final Duration LOOK_BACK = Duration.ofDays(7);

  public void addEvent(MachineEvent event, @Nullable String task) {
    TerminationRecord entry =
        new TerminationRecord(
            requireNonNullElse(event.at(), Instant.EPOCH),
            event.project(),
            event.zone(),
            event.machine(),
            event.machineId(),
            task,
            null,
            event.end());
    add(entry);
    if (event.kind() == MachineEvent.Kind.RESET) {
      add(entry.withEnd(null).withAt(entry.at().plusMillis(1)));
    }
  }

  /** The summary's first unit is the one that was lost, if any was. */
  public void addAttempt(String task, AttemptSummary attempt) {
    Termination end = requireNonNull(attempt.end()).withLastLines(List.of());
    Unit unit = attempt.units().get(0);
    add(
        new TerminationRecord(
            end.at(),
            unit.project(),
            unit.zone().name(),
            unit.name(),
            unit.machineId(),
            task,
            attempt.number(),
            end));
  }

  /** One row for each end since then, oldest first. */
  public List<TerminationRecord> since(@Nullable Instant since) {
    String startAt =
        since == null ? "" : paths.terminations().name() + TIME.format(since.minus(LOOK_BACK));
    return MachineEnds.fold(
            documentStore.list(paths.terminations(), startAt, TerminationRecord.class))
        .stream()
        .filter(end -> since == null || !end.at().isBefore(since))
        .toList();
  }

  /** Whether an event, as against respot's own look at the cloud, has told of its end. */
  public boolean hasEventOf(Unit unit) {
    String startAt = paths.terminations().name() + TIME.format(unit.requestedAt());
    return documentStore.list(paths.terminations(), startAt, TerminationRecord.class).stream()
        .filter(entry -> entry.attempt() == null && unit.name().equals(entry.machine()))
        .anyMatch(entry -> entry.end() != null);
  }

  /** Named by its content, so that a repeat of an entry adds nothing. */
  private void add(TerminationRecord terminationRecord) {
    String name =
        TIME.format(terminationRecord.at()) + "-" + Hashes.hex(Json.write(terminationRecord), 16);
    documentStore.add(paths.terminations().resolve(name + ".json"), terminationRecord);
  }
}
