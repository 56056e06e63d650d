package dev.respot.view;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Durations;
import dev.respot.cloud.Quote;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.Usage;
import dev.respot.reconcile.TaskHistory;
import dev.respot.task.Timings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a task has cost over all its attempts.
 *
 * @param priced every attempt had a price
 * @param compared and an on-demand price too, so the saving is known
 * @param onDemandUsd what the same machine hours would have cost on demand; idle ones count as
 *     saving nothing
 * @param idleUsd the part of the cost that went on machines outside attempts
 */
public record CostSummary(
    Usage usage,
    boolean priced,
    boolean compared,
    double onDemandUsd,
    double idleUsd,
    @Nullable Instant expectedFinish) {

  public static CostSummary of(TaskHistory history, Timings timings, Instant now) {
    Usage usage = Usage.NONE;
    double onDemandUsd = 0;
    for (AttemptSummary attempt : history.attempts()) {
      usage = usage.plus(attempt, now);
      onDemandUsd += attempt.costUsd(Capacity.ON_DEMAND, now);
    }
    TaskRecord record = history.record();
    usage = usage.plusHeld(record, now);
    List<Quote> quotes = new ArrayList<>();
    boolean priced = true;
    for (AttemptSummary attempt : history.attempts()) {
      quotes.add(attempt.quote());
      priced &= attempt.quote().usdPerHour(attempt.capacity()) != null;
    }
    if (quotes.isEmpty()) {
      priced =
          !record.spec().economy().prices().isEmpty()
              || (record.next() != null && record.next().offer().isPriced());
    }
    boolean compared =
        priced && quotes.stream().allMatch(quote -> quote.onDemandUsdPerHour() != null);
    double idleUsd = record.idleUsdAt(now);
    return new CostSummary(
        new Usage(usage.spot(), usage.onDemand(), usage.usd() + idleUsd),
        priced,
        compared,
        onDemandUsd + idleUsd,
        idleUsd,
        Forecast.finish(record, now, timings).orElse(null));
  }

  public double savedUsd() {
    return onDemandUsd - usage.usd();
  }

  public String inWords() {
    String hours =
        Durations.format(usage.spot())
            + " on Spot and "
            + Durations.format(usage.onDemand())
            + " on demand";
    String idle =
        idleUsd < 0.005 ? "" : " (" + Formats.usd(idleUsd) + " of it for kept or idle machines)";
    String saving = compared ? ", saving " + Formats.usd(savedUsd()) + " against on-demand" : "";
    return priced ? Formats.usd(usage.usd()) + idle + " for " + hours + saving : hours;
  }
}
