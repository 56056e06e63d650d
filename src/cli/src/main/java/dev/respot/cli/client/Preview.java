package dev.respot.cli.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.respot.catalog.Catalog;
import dev.respot.catalog.Product;
import dev.respot.cloud.Zone;
import dev.respot.decide.policy.Shortlist;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Offer;
import dev.respot.placement.Offers;
import dev.respot.placement.Standings.Standing;
import dev.respot.placement.Supply;
import dev.respot.reconcile.store.Footprints;
import dev.respot.task.Footprint;
import dev.respot.task.MachineSpec;
import dev.respot.task.Regions;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A task as the deployment would see it if it were submitted now. */
public record Preview(TaskRecord record, Observation seen, Shortlist shortlist) {
  private static final int LIKELY_REGIONS = 3;

  /** Reads the catalog and the news, but not the task's data. */
  public static Preview of(Client client, TaskSpec written) {

    Instant now = Instant.now();
    TaskSpec spec =
        client.settings.withDefaults(written).withEconomy(written.economy().acceptedAt(now));
    TaskRecord record =
        TaskRecord.create(new TaskId(spec.name(), "dryrun"), spec, null, "(a random key)", now);
    Observation seen =
        Observation.at(now)
            .withSupply(client.isConnected() ? client.stores.supply(spec) : Supply.NONE);
    return new Preview(record, seen, new Shortlist(record, seen, client.settings.timings()));
  }

  /** As {@link #of}, and measures the task's inputs too. */
  public static Preview withData(Client client, TaskSpec written) {
    Footprint footprint = client.isConnected() ? Footprints.measure(client.ports, written) : null;
    return of(client, written.withEconomy(written.economy().withFootprint(footprint)));
  }

  public TaskSpec spec() {
    return record.spec();
  }

  public Catalog catalog() {
    return seen.supply().catalog();
  }

  /** The task with its best machine type and that type's best zones named, if it has an offer. */
  public Optional<TaskSpec> likely() {
    List<Offer> offers = shortlist.ranked().stream().map(Standing::offer).toList();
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
    Offers offers = shortlist.offers();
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
    Product.pools(spec().machine(), catalog()).stream()
        .filter(pool -> all.stream().noneMatch(offer -> pool.equals(offer.pool())))
        .forEach(
            pool ->
                notes.add("The catalog has no offer of " + pool + " that meets the task's needs."));
    return notes;
  }
}
