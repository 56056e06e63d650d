package dev.respot.placement;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Zone;
import dev.respot.termination.Reason;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a task remembers while it looks for machines. Its size is bounded by the task's zones.
 *
 * @param since when the task began to lack machines; null while it has them
 * @param refused the launches refused in this round
 * @param rounds how many times every zone has refused
 * @param retryAt when the next round begins
 * @param preemptedAt by zone name
 * @param lastZone where its latest attempt ran
 * @param lastRefusals one for each place that has refused since the task last had machines
 */
@RecordBuilder
public record Search(
    @Nullable Instant since,
    List<Refused> refused,
    int rounds,
    @Nullable Instant retryAt,
    boolean longWaitTold,
    Map<String, Instant> preemptedAt,
    @Nullable Zone lastZone,
    @Nullable List<LastRefusal> lastRefusals)
    implements SearchBuilder.With {
  public static final Search NEW = new Search(null, List.of(), 0, null, false, Map.of(), null);

  /** One refused launch. */
  public record Refused(Zone zone, Capacity capacity, Refusal refusal) {
    boolean rulesOut(Zone other, Capacity otherCapacity) {
      return capacity == otherCapacity
          && switch (refusal.scope()) {
            case ZONE -> zone.equals(other);
            case REGION -> zone.region().equals(other.region());
            case EVERYWHERE -> true;
          };
    }
  }

  /** Why a place last refused, since when it has been refusing, and when it last did. */
  public record LastRefusal(
      Zone zone, Capacity capacity, Reason reason, Instant since, Instant at) {
    boolean isOf(Placement placement) {
      return zone.equals(placement.zone()) && capacity == placement.capacity();
    }
  }

  public Search(
      @Nullable Instant since,
      List<Refused> refused,
      int rounds,
      @Nullable Instant retryAt,
      boolean longWaitTold,
      Map<String, Instant> preemptedAt,
      @Nullable Zone lastZone) {
    this(since, refused, rounds, retryAt, longWaitTold, preemptedAt, lastZone, null);
  }

  public Stream<LastRefusal> eachLastRefusal() {
    return lastRefusals == null ? Stream.empty() : lastRefusals.stream();
  }

  public Optional<Reason> lastReasonAt(Placement placement) {
    return lastRefusalAt(placement).map(LastRefusal::reason);
  }

  private Optional<LastRefusal> lastRefusalAt(Placement placement) {
    return eachLastRefusal().filter(last -> last.isOf(placement)).findFirst();
  }

  public Search remembering(Placement placement, Reason reason, Instant now) {
    Instant began = lastRefusalAt(placement).map(LastRefusal::since).orElse(now);
    LastRefusal added = new LastRefusal(placement.zone(), placement.capacity(), reason, began, now);
    return withLastRefusals(
        Stream.concat(eachLastRefusal().filter(last -> !last.isOf(placement)), Stream.of(added))
            .toList());
  }

  public boolean allows(Zone zone, Capacity capacity) {
    return refused.stream().noneMatch(refusal -> refusal.rulesOut(zone, capacity));
  }

  /** A stockout's error named this zone as one with capacity. */
  public boolean isHinted(Zone zone) {
    return refused.stream()
        .anyMatch(tried -> tried.refusal().zonesAvailable().contains(zone.name()));
  }

  public Search refusedAt(Placement placement, Refusal refusal) {
    Refused added = new Refused(placement.zone(), placement.capacity(), refusal);
    return withRefused(Stream.concat(refused.stream(), Stream.of(added)).toList());
  }

  public Search preemptedIn(Zone zone, Instant at) {
    Map<String, Instant> times = new TreeMap<>(preemptedAt);
    times.put(zone.name(), at);
    return withPreemptedAt(times);
  }

  /** It is between two rounds. */
  public boolean isPausing(Instant now) {
    return retryAt != null && now.isBefore(retryAt);
  }

  /** After a pause, the round of that number begins. */
  public Search resumed(int round) {
    return retryAt == null ? this : withRetryAt(null).withRefused(List.of()).withRounds(round);
  }

  /** The task has its machines. */
  public Search found() {
    return NEW.withPreemptedAt(preemptedAt).withLastZone(lastZone);
  }

  /** One of the task's old machines is gone, so quota that it held is worth asking for at once. */
  public Search quotaFreed() {
    List<Refused> others =
        refused.stream().filter(tried -> tried.refusal().reason() != Reason.QUOTA).toList();
    return others.size() == refused.size() ? this : withRefused(others).withRetryAt(null);
  }
}
