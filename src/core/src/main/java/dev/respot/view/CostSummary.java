package dev.respot.view;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Durations;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.Usage;
import dev.respot.reconcile.TaskHistory;
import dev.respot.task.Timings;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a task has cost over all its attempts.
 *
 * @param onDemandUsd what the same machine hours would have cost on demand; idle ones count as
 *     saving nothing
 * @param idleUsd the part of the cost that went on machines outside attempts
 */
public record CostSummary(
    Usage usage,
    boolean priced,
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
    boolean priced = !record.spec().economy().prices().isEmpty();
    double idleUsd = record.idleUsdAt(now);
    return new CostSummary(
        new Usage(usage.spot(), usage.onDemand(), usage.usd() + idleUsd),
        priced,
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
    return priced
        ? "%s%s for %s, saving %s against on-demand"
            .formatted(Formats.usd(usage.usd()), idle, hours, Formats.usd(savedUsd()))
        : hours;
  }
}
