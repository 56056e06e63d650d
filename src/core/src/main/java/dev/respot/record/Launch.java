package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.cloud.Json;
import dev.respot.placement.Offer;
import dev.respot.placement.Placement;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The units requested for one attempt, and where.
 *
 * @param size how many units make it whole
 * @param heldSince when it was formed from an attempt's survivors, if it was; such a launch is
 *     filled up in place, where any other is all or none
 * @param agentFormat the newest format that its machines' agents read, since they outlive an
 *     upgrade
 * @param paidSince null if that is from the request. It is later after a wait in a queue, and
 *     earlier for machines that are used again
 */
@RecordBuilder
public record Launch(
    Placement placement,
    Instant requestedAt,
    List<Unit> units,
    int size,
    @Nullable Instant heldSince,
    Offer offer,
    int agentFormat,
    @Nullable Instant paidSince)
    implements LaunchBuilder.With {

  public static Launch of(Offer offer, String why, Instant now, List<Unit> units, int size) {
    return new Launch(offer.placed(why), now, units, size, null, offer, Json.FORMAT_VERSION, null);
  }

  /** A launch of some of this one's units, where they are and at their price. */
  public Launch reusing(List<Unit> kept, String why, Instant now) {
    return new Launch(placement.withWhy(why), now, kept, size, null, offer, agentFormat, null);
  }

  public Instant billedFrom() {
    return requireNonNullElse(paidSince, requestedAt);
  }

  public boolean isHeld() {
    return heldSince != null;
  }

  public boolean isWhole() {
    return units.size() == size;
  }

  public boolean isBorrowed() {
    return !units.isEmpty() && units.get(0).borrowed();
  }

  public boolean has(Unit unit) {
    return units.stream().anyMatch(own -> own.name().equals(unit.name()));
  }

  public int members() {
    return units.stream().mapToInt(Unit::hosts).sum();
  }

  /** Members are numbered from 0 through the hosts of each unit in turn. Units are all alike. */
  public IntStream membersOf(Unit unit) {
    return IntStream.range(unit.slot() * unit.hosts(), (unit.slot() + 1) * unit.hosts());
  }
}
