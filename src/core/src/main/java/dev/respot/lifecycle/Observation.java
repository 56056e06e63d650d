package dev.respot.lifecycle;

import dev.respot.backend.Sighting;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Findings;
import dev.respot.placement.Supply;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Report;
import dev.respot.termination.Termination;
import dev.respot.termination.Utilisation;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one pass of the reconciler saw of the world, for a decision to weigh with the record.
 *
 * @param sightings by unit name
 * @param reports the current attempt's, by member
 * @param heartbeats when each member was last heard from
 * @param ordersSequence of the orders that the machines can read
 * @param findings present only when the task's phase asked for a survey
 * @param unreadable why the checkpoints cannot be read until a person acts
 * @param event the one that woke the task
 * @param folder for a task that has yet to see its checkpoint folder free
 * @param usage what each member's heartbeat says
 */
@RecordBuilder
public record Observation(
    Instant now,
    Map<String, Sighting> sightings,
    Map<Integer, Report> reports,
    Map<Integer, Instant> heartbeats,
    long ordersSequence,
    @Nullable Findings findings,
    @Nullable String unreadable,
    @Nullable MachineEvent event,
    @Nullable FolderCheck folder,
    Supply supply,
    GateView gate,
    Map<Integer, Utilisation> usage)
    implements ObservationBuilder.With {

  public static Observation at(Instant now) {
    return ObservationBuilder.builder()
        .now(now)
        .sightings(Map.of())
        .reports(Map.of())
        .heartbeats(Map.of())
        .supply(Supply.NONE)
        .gate(GateView.NONE)
        .usage(Map.of())
        .build();
  }

  public Sighting of(Unit unit) {
    Sighting sighting = sightings.get(unit.name());
    return sighting != null ? sighting : Sighting.of(Sighting.Presence.UNOBSERVABLE);
  }

  /** By member. A report is newer than a heartbeat only once the command has exited. */
  public Map<Integer, Utilisation> latestUsage() {
    Map<Integer, Utilisation> latest = new TreeMap<>(usage);
    reports.forEach(
        (member, report) -> {
          if (report.usage() != null
              && (report.exitedAt() != null || !latest.containsKey(member))) {
            latest.put(member, report.usage());
          }
        });
    return latest;
  }

  public boolean isSurveyed() {
    return findings != null || unreadable != null;
  }

  /** Whether every member on the unit has reported so. */
  public boolean allReport(Launch launch, Unit unit, Predicate<Report> test) {
    return launch.membersOf(unit).mapToObj(reports::get).allMatch(r -> r != null && test.test(r));
  }

  /** The unit with the evidence that this pass has for it. */
  public Unit withEvidence(Unit unit) {
    Termination told = event != null && unit.fits(event) ? event.end() : null;
    boolean isEnd = told != null && !told.reason().isRefusal();
    return unit.withEvidence(of(unit).end()).withEvidence(isEnd ? told : null);
  }

  public boolean isPast(Instant start, Duration wait) {
    return !now.isBefore(start.plus(wait));
  }
}
