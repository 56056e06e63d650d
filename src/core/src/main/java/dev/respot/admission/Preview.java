package dev.respot.admission;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.respot.backend.Boot;
import dev.respot.backend.Shape;
import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.decide.Decider;
import dev.respot.decide.phase.DecisionContext;
import dev.respot.decide.policy.Queueing;
import dev.respot.decide.policy.TaskOffers;
import dev.respot.deployment.Settings;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Regions;
import dev.respot.machine.Zone;
import dev.respot.observation.Observation;
import dev.respot.placement.CapacitySnapshot;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferRanking.RankedOffer;
import dev.respot.placement.Offers;
import dev.respot.record.Launch;
import dev.respot.record.Requester;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A task as the deployment would see it if it were submitted now. */
public record Preview(
    TaskRecord record, Observation seen, TaskOffers taskOffers, Settings settings) {
  /** Stands for the uid of a task that is not submitted. */
  public static final String UID = "dryrun";

  private static final int LIKELY_REGIONS = 3;

  static Preview of(
      Settings settings, TaskSpec accepted, CapacitySnapshot capacitySnapshot, Instant now) {
    TaskRecord record =
        TaskRecord.create(new TaskId(accepted.name(), UID), accepted, null, "(a random key)", now);
    Observation seen = Observation.at(now).withCapacitySnapshot(capacitySnapshot);
    return new Preview(record, seen, new TaskOffers(record, seen, settings.timings()), settings);
  }

  public static Preview withoutCloud(Settings settings, TaskSpec written, Instant now) {
    return of(
        settings,
        settings.withDefaults(written).withCostSpec(written.costSpec().acceptedAt(now)),
        CapacitySnapshot.NONE,
        now);
  }

  /** Its record after the first decision. */
  public TaskRecord decided(Shape shape) {
    return Decider.decide(
        record, new DecisionContext(seen, settings.deployment().id(), shape, settings.timings()));
  }

  public Boot boot(Launch launch) {
    return Requester.of(record)
        .boot(
            settings,
            record.id(),
            launch.offer().machine(),
            Queueing.limit(spec(), launch.placement().capacity(), settings.timings()),
            null);
  }

  public TaskSpec spec() {
    return record.spec();
  }

  public Catalog catalog() {
    return seen.capacitySnapshot().catalog();
  }

  /** The task with its best machine type and that type's best zones named, if it has an offer. */
  public Optional<TaskSpec> likely() {
    List<Offer> offers = taskOffers.ranked().stream().map(RankedOffer::offer).toList();
    if (!spec().isOpen() || offers.isEmpty()) {
      return Optional.of(spec()).filter(named -> !named.isOpen());
    }
    MachineSpec best = offers.get(0).machine();
    List<Zone> zones =
        offers.stream()
            .filter(offer -> offer.machine().equals(best))
            .map(Offer::zone)
            .distinct()
            .toList();
    List<String> regions =
        zones.stream().map(Zone::region).distinct().limit(LIKELY_REGIONS).toList();
    return Optional.of(
        spec()
            .withMachine(best)
            .withRegions(null)
            .withZones(zones.stream().filter(zone -> regions.contains(zone.region())).toList()));
  }

  /** Where the task will not go, though its file would let it. */
  public List<String> omissions() {
    Offers offers = taskOffers.offers();
    List<String> notes = new ArrayList<>();
    offers.leftOutInWords().forEach(what -> notes.add("Left out: " + what + "."));
    if (!spec().isOpen() || offers.usable().isEmpty()) {
      return notes;
    }
    List<Offer> all =
        Stream.concat(
                offers.usable().stream(), offers.leftOut().stream().map(Offers.LeftOut::offer))
            .toList();
    Set<Zone> zones = all.stream().map(Offer::zone).collect(toSet());
    String places =
        Stream.concat(
                spec().zones().stream().filter(zone -> !zones.contains(zone)).map(Zone::name),
                requireNonNullElse(spec().regions(), Regions.ANYWHERE).prefixes().stream()
                    .filter(
                        prefix ->
                            zones.stream()
                                .noneMatch(zone -> Regions.covers(prefix, zone.region()))))
            .collect(joining(", "));
    if (!places.isEmpty()) {
      notes.add("The catalog has no offer in " + places + ".");
    }
    MachineOption.pools(spec().machine(), catalog()).stream()
        .filter(pool -> all.stream().noneMatch(offer -> pool.equals(offer.pool())))
        .forEach(
            pool ->
                notes.add("The catalog has no offer of " + pool + " that meets the task's needs."));
    return notes;
  }
}
