package dev.respot.decide.policy;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.Durations;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.record.TaskRecord.Unobserved;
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
        .emit(Change.Kind.LONG_WAIT, seen.now(), message);
  }
}
