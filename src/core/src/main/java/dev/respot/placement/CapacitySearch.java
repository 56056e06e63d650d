package dev.respot.placement;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.termination.Reason;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a task remembers while it looks for machines. Its size is bounded by the task's zones and
 * kinds of GPU.
 *
 * @param since when the task began to lack machines; null while it has them
 * @param refused the launches refused in this round
 * @param rounds how many times every zone has refused
 * @param retryAt when the next round begins
 * @param preemptedAt by zone name
 * @param lastZone where its latest attempt ran
 * @param lastRefusals one for each place that has refused since the task last had machines
 * @param queued it waits for its turn at the project's quota, or for the catalog, which is no lack
 *     of capacity
 * @param queuedUntil when that last ceased to be so
 */
@RecordBuilder
public record CapacitySearch(
    @Nullable Instant since,
    List<Refused> refused,
    int rounds,
    @Nullable Instant retryAt,
    boolean longWaitTold,
    Map<String, Instant> preemptedAt,
    @Nullable Zone lastZone,
    @Nullable List<LastRefusal> lastRefusals,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean queued,
    @Nullable Instant queuedUntil)
    implements CapacitySearchBuilder.With {
  public static final CapacitySearch NEW =
      CapacitySearchBuilder.builder().refused(List.of()).preemptedAt(Map.of()).build();

  /** One refused launch. */
  public record Refused(Zone zone, Capacity capacity, Refusal refusal, @Nullable String pool) {

    boolean rulesOut(Zone other, Capacity otherCapacity, @Nullable String otherPool) {
      return capacity == otherCapacity
          && Placement.agree(pool, otherPool)
          && switch (refusal.scope()) {
            case ZONE -> zone.equals(other);
            case REGION -> zone.region().equals(other.region());
            case EVERYWHERE -> true;
          };
    }
  }

  /** Why a place last refused, since when it has been refusing, and when it last did. */
  public record LastRefusal(
      Zone zone,
      Capacity capacity,
      Reason reason,
      Instant since,
      Instant at,
      @Nullable String pool) {
    boolean isOf(Placement placement) {
      return zone.equals(placement.zone())
          && capacity == placement.capacity()
          && Placement.agree(pool, placement.pool());
    }
  }

  public Stream<LastRefusal> eachLastRefusal() {
    return lastRefusals == null ? Stream.empty() : lastRefusals.stream();
  }

  public Optional<Reason> lastReasonAt(Placement placement) {
    return lastRefusalAt(placement).map(LastRefusal::reason);
  }

  public Optional<LastRefusal> lastRefusalAt(Placement placement) {
    return eachLastRefusal().filter(last -> last.isOf(placement)).findFirst();
  }

  public CapacitySearch remembering(Placement placement, Reason reason, Instant now) {
    Instant began = lastRefusalAt(placement).map(LastRefusal::since).orElse(now);
    LastRefusal added =
        new LastRefusal(
            placement.zone(), placement.capacity(), reason, began, now, placement.pool());
    return withLastRefusals(
        Stream.concat(eachLastRefusal().filter(last -> !last.isOf(placement)), Stream.of(added))
            .toList());
  }

  public boolean allows(Offer offer) {
    return refused.stream()
        .noneMatch(refusal -> refusal.rulesOut(offer.zone(), offer.capacity(), offer.pool()));
  }

  /** A stockout's error named this zone as one with capacity. */
  public boolean isHinted(Zone zone) {
    return hintedZones().contains(zone.name());
  }

  Set<String> hintedZones() {
    return refused.stream()
        .flatMap(tried -> tried.refusal().zonesAvailable().stream())
        .collect(toSet());
  }

  public CapacitySearch refusedAt(Placement placement, Refusal refusal) {
    Refused added = new Refused(placement.zone(), placement.capacity(), refusal, placement.pool());
    return withRefused(Stream.concat(refused.stream(), Stream.of(added)).toList());
  }

  public CapacitySearch preemptedIn(Zone zone, Instant at) {
    Map<String, Instant> times = new TreeMap<>(preemptedAt);
    times.put(zone.name(), at);
    return withPreemptedAt(times);
  }

  /** At the end of a round. */
  public CapacitySearch queuing(boolean isQueued, Instant now) {
    return withQueued(isQueued).withQueuedUntil(queued && !isQueued ? now : queuedUntil);
  }

  /** Since when it has lacked capacity, and nothing else; null if it does not. */
  @Nullable Instant shortSince() {
    return queued ? null : queuedUntil != null ? queuedUntil : since;
  }

  /** It is between two rounds. */
  public boolean isPausing(Instant now) {
    return retryAt != null && now.isBefore(retryAt);
  }

  /** After a pause, the round of that number begins. */
  public CapacitySearch resumed(int round) {
    return retryAt == null ? this : withRetryAt(null).withRefused(List.of()).withRounds(round);
  }

  /** The task has its machines. */
  public CapacitySearch found() {
    return NEW.withPreemptedAt(preemptedAt).withLastZone(lastZone);
  }

  /** One of the task's old machines is gone, so quota that it held is worth asking for at once. */
  public CapacitySearch quotaFreed() {
    List<Refused> others =
        refused.stream().filter(tried -> tried.refusal().reason() != Reason.QUOTA).toList();
    return others.size() == refused.size() ? this : withRefused(others).withRetryAt(null);
  }
}
