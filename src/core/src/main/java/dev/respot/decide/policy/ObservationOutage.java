package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Sighting.Presence;
import dev.respot.backend.Unit;
import dev.respot.cloud.Durations;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.TaskRecord.Unobserved;
import dev.respot.task.Timings;
import java.time.Duration;

/**
 * Says so when the cloud has long failed to answer about a task's machines, which may be billed.
 */
public final class ObservationOutage {
  private ObservationOutage() {}

  public static TaskRecord note(TaskRecord record, Observation seen, Timings timings) {
    Unit unit =
        record.units().stream()
            .filter(each -> seen.of(each).is(Presence.UNOBSERVABLE))
            .findFirst()
            .orElse(null);
    Unobserved known = record.unobserved();
    if (unit == null || known == null) {
      return record.withUnobserved(unit == null ? null : new Unobserved(seen.now(), false));
    } else if (known.reported() || !seen.isPast(known.since(), timings.silenceLimit())) {
      return record;
    }
    String message =
        "The cloud has not answered about the machine %s for %s (%s), and it may still be billed. If that lasts, run: respot doctor"
            .formatted(
                unit.name(),
                Durations.format(Duration.between(known.since(), seen.now())),
                requireNonNullElse(seen.of(unit).error(), "no reason was given"));
    return record
        .withUnobserved(new Unobserved(known.since(), true))
        .tell(Change.Kind.LONG_WAIT, seen.now(), message);
  }
}
