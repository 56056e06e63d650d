package dev.respot.placement;

import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;
import static java.util.Objects.requireNonNull;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * What has lately been seen of one zone's Spot capacity. On-demand launches are no part of it.
 *
 * @param outSince the start of the latest unbroken series of refusals and preemptions
 * @param heldHours how long the machines counted in {@code preemptions} had lasted
 * @param preemptions the latest; older ones fade
 */
@RecordBuilder
public record ZoneStats(
    @Nullable Instant lastRefusedAt,
    @Nullable Instant lastGrantedAt,
    @Nullable Instant lastPreemptedAt,
    @Nullable Instant outSince,
    double heldHours,
    int preemptions)
    implements ZoneStatsBuilder.With {
  public static final ZoneStats NONE = new ZoneStats(null, null, null, null, 0, 0);

  /** Enough to outweigh the guess for an unknown zone, and few enough to follow a change. */
  private static final int MAX_PREEMPTIONS = 20;

  /** Demand has a daily cycle, so older statistics say little of today. */
  private static final Duration STALE_AFTER = Duration.ofDays(1);

  private static final Comparator<@Nullable Instant> BY_TIME = nullsFirst(naturalOrder());

  public ZoneStats refused(Instant at) {
    return withLastRefusedAt(later(lastRefusedAt, at)).withOutSince(outageAt(at));
  }

  /** One task was refused again and again, though only the first time was logged. */
  public ZoneStats refusedThroughout(Instant from, Instant to) {
    if (BY_TIME.compare(lastGrantedAt, to) > 0) {
      return this;
    }
    Instant began = outageAt(requireNonNull(later(from, lastGrantedAt)));
    return withLastRefusedAt(later(lastRefusedAt, to)).withOutSince(began);
  }

  public ZoneStats granted(Instant at) {
    return withLastGrantedAt(later(lastGrantedAt, at));
  }

  public ZoneStats preempted(Instant at, Duration held) {
    int kept = countsAt(at) ? Math.min(preemptions, MAX_PREEMPTIONS - 1) : 0;
    double keptHours = kept == 0 ? 0 : heldHours * kept / preemptions;
    return withLastPreemptedAt(later(lastPreemptedAt, at))
        .withOutSince(outageAt(at))
        .withHeldHours(keptHours + Math.max(0, SpotRiskModel.hours(held)))
        .withPreemptions(kept + 1);
  }

  @Nullable Instant lastTroubleAt() {
    return later(lastRefusedAt, lastPreemptedAt);
  }

  /** When the outage began, or null if the zone is not known to be out. */
  @Nullable Instant outAt(Instant now) {
    Instant trouble = lastTroubleAt();
    return isFresh(trouble, now) && BY_TIME.compare(trouble, lastGrantedAt) >= 0 ? outSince : null;
  }

  /** Whether the preemptions are recent enough to learn from. */
  boolean countsAt(Instant now) {
    return isFresh(lastPreemptedAt, now);
  }

  private Instant outageAt(Instant at) {
    Instant since = outAt(at);
    return since == null ? at : since;
  }

  private static boolean isFresh(@Nullable Instant at, Instant now) {
    return at != null && at.plus(STALE_AFTER).isAfter(now);
  }

  private static @Nullable Instant later(@Nullable Instant a, @Nullable Instant b) {
    return BY_TIME.compare(a, b) >= 0 ? a : b;
  }
}
