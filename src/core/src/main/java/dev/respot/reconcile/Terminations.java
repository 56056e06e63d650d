package dev.respot.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.cloud.Hashes;
import dev.respot.cloud.Json;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.termination.Ends;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Termination;
import dev.respot.termination.Testimony;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The record of ends of all machines in the watched projects, managed or not. */
public record Terminations(Journal journal, Paths paths) {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd/HHmmss").withZone(ZoneOffset.UTC);

  /** How far before a window to read, for the ends that a stop inside it may merely follow. */
  private static final Duration LOOK_BACK = Duration.ofDays(7);

  public void addEvent(MachineEvent event, @Nullable String task) {
    Testimony told =
        new Testimony(
            requireNonNullElse(event.at(), Instant.EPOCH),
            event.project(),
            event.zone(),
            event.machine(),
            event.machineId(),
            task,
            null,
            event.end());
    add(told);
    if (event.kind() == MachineEvent.Kind.RESET) {
      add(told.withEnd(null).withAt(told.at().plusMillis(1)));
    }
  }

  /** The summary's first unit is the one that was lost, if any was. */
  public void addAttempt(String task, AttemptSummary attempt) {
    Termination end = requireNonNull(attempt.end()).withLastLines(List.of());
    Unit unit = attempt.units().get(0);
    add(
        new Testimony(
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
  public List<Testimony> since(@Nullable Instant since) {
    String startAt =
        since == null ? "" : paths.terminations().name() + TIME.format(since.minus(LOOK_BACK));
    return Ends.fold(journal.list(paths.terminations(), startAt, Testimony.class)).stream()
        .filter(end -> since == null || !end.at().isBefore(since))
        .toList();
  }

  /** Whether an event, as against respot's own look at the cloud, has told of its end. */
  public boolean hasEventOf(Unit unit) {
    String startAt = paths.terminations().name() + TIME.format(unit.requestedAt());
    return journal.list(paths.terminations(), startAt, Testimony.class).stream()
        .filter(told -> told.attempt() == null && unit.name().equals(told.machine()))
        .anyMatch(told -> told.end() != null);
  }

  /** Named by its content, so that a repeat of an entry adds nothing. */
  private void add(Testimony testimony) {
    String name = TIME.format(testimony.at()) + "-" + Hashes.hex(Json.write(testimony), 16);
    journal.add(paths.terminations().resolve(name + ".json"), testimony);
  }
}
