package dev.respot.placement;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Price;
import dev.respot.cloud.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that the cost policy knows.
 *
 * @param workLeft from where the running machines are, or else from the last checkpoint
 * @param changeover from a grant to the first useful work
 * @param lostOnPreemption the most work that a preemption undoes; a planned move undoes none
 * @param prices the allowed zones, which iterate in the user's order; all equal if unknown
 * @param moveUsd the cost of a launch outside the region of {@code lastZone}
 * @param news a zone may be absent
 * @param lookEvery the longest until the next decision
 */
@RecordBuilder
public record Situation(
    Instant now,
    @Nullable Instant deadline,
    Duration workLeft,
    Duration changeover,
    Duration lostOnPreemption,
    Map<Zone, Price> prices,
    double moveUsd,
    Map<Zone, ZoneNews> news,
    @Nullable Zone lastZone,
    @Nullable Running running,
    Set<Capacity> allowed,
    Duration lookEvery)
    implements SituationBuilder.With {
  /** For a task that takes only one kind of machine. */
  List<Pool> pools() {
    Set<Capacity> both = Set.of(Capacity.SPOT, Capacity.ON_DEMAND);
    return prices.entrySet().stream()
        .map(
            zone ->
                new Pool(
                    zone.getKey(),
                    null,
                    zone.getValue(),
                    both,
                    news.getOrDefault(zone.getKey(), ZoneNews.NONE)))
        .toList();
  }

  /** Whether a Spot launch would still be safe at the next look. */
  public boolean allowsWaiting() {
    return deadline == null || Slack.of(this, deadline).allowsWaiting();
  }

  /** Whether machines that were launched now, and lasted, would meet the deadline. */
  public boolean canFinish() {
    return deadline == null || Slack.of(this, deadline).allowsOnDemandLaunch();
  }

  double moveUsdTo(Zone zone) {
    Zone from = running == null ? lastZone : running.zone();
    return from == null || from.region().equals(zone.region()) ? 0 : moveUsd;
  }

  /** The time that one preemption costs. */
  Duration setback() {
    return changeover.plus(lostOnPreemption);
  }
}
