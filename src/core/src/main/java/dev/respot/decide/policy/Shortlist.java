package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.catalog.Catalog;
import dev.respot.catalog.Product;
import dev.respot.cloud.Capacity;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.DataCost;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.NoOffer;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.Offers;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.placement.Search;
import dev.respot.placement.Standings;
import dev.respot.placement.Standings.Standing;
import dev.respot.task.Footprint;
import dev.respot.task.Policy;
import dev.respot.task.TaskSpec;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.util.List;
import java.util.Optional;

/** A task's offers and rules as they stand in one pass, ready for the {@link OfferChooser}. */
public final class Shortlist {
  private final TaskRecord record;
  private final Observation seen;
  private final Timings timings;
  private final Offers offers;
  private final Standings standings;
  private final List<Standing> ranked;

  public Shortlist(TaskRecord record, Observation seen, Timings timings) {
    this.record = record;
    this.seen = seen;
    this.timings = timings;
    TaskSpec spec = record.spec();
    offers = Offers.of(spec, seen.supply().catalog());
    standings =
        new Standings(
            spec,
            seen.supply(),
            dataCost(),
            record.search(),
            seen.now().minus(timings.zoneCooldown()));
    ranked = standings.rank(offers.shortlist());
  }

  private DataCost dataCost() {
    TaskSpec spec = record.spec();
    return new DataCost(
        requireNonNullElse(spec.economy().footprint(), Footprint.NONE),
        spec.machine().machines(),
        record.progress().savedBytes(),
        record.progress().effort().interval().orElse(null),
        Forecast.of(record, seen.now()).map(Forecast::fromCheckpoint).orElse(null));
  }

  public Offers offers() {
    return offers;
  }

  public Standings standings() {
    return standings;
  }

  /** Best first. */
  public List<Standing> ranked() {
    return ranked;
  }

  public OfferChooser chooser() {
    FallbackRules rules = rules();
    return new OfferChooser(
        ranked,
        record.spec().zones(),
        rules,
        new Situations(record, seen, timings).under(rules.policy()));
  }

  /** Counts the attempt that is still stopping, which is charged only when it is closed. */
  private FallbackRules rules() {
    Termination end = record.attempt() == null ? null : record.attempt().end();
    int preemptions =
        record.budgets().preemptions() + (end != null && end.reason() == Reason.PREEMPTED ? 1 : 0);
    Search search = record.search();
    Policy policy = Limits.remaining(record, seen.now());
    // It would wait in vain for Spot of which it has no offer.
    boolean spot =
        policy.spot() && (has(Capacity.SPOT) || policy.fallback() == null || ranked.isEmpty());
    return new FallbackRules(
        policy.withSpot(spot), preemptions, search.withQueued(search.queued() || isQueued()));
  }

  /** This round has found no offer, or only the project's other machines keep it from Spot. */
  public boolean isQueued() {
    List<Search.Refused> spot =
        record.search().refused().stream()
            .filter(each -> each.capacity() == Capacity.SPOT)
            .toList();
    return ranked.isEmpty()
        || (spot.stream().allMatch(each -> each.refusal().reason() == Reason.QUOTA)
            && spot.stream()
                .filter(each -> each.refusal().cause() != Refusal.Cause.NO_QUOTA_AT_ALL)
                .anyMatch(
                    each ->
                        ranked.stream()
                            .map(Standing::offer)
                            .filter(
                                offer ->
                                    offer.zone().equals(each.zone())
                                        && Placement.agree(offer.pool(), each.pool()))
                            .anyMatch(this::fitsTheQuota)));
  }

  /** A quota that is too small for the task never comes free. */
  private boolean fitsTheQuota(Offer offer) {
    Catalog catalog = seen.supply().catalog();
    return catalog
        .obstacle(
            requireNonNull(record.spec().project()),
            Product.meeting(offer.machine(), catalog).get(0),
            offer.zone().region(),
            Capacity.SPOT)
        .isEmpty();
  }

  private boolean has(Capacity capacity) {
    return ranked.stream().anyMatch(each -> each.offer().capacity() == capacity);
  }

  /** How many places there are to ask, whatever the capacity. */
  public long pools() {
    return ranked.stream()
        .map(each -> each.offer().zone() + " " + each.offer().pool())
        .distinct()
        .count();
  }

  public Optional<String> whyNone() {
    return ranked.isEmpty()
        ? Optional.of(NoOffer.of(record.spec(), seen.supply().catalog(), offers).why())
        : Optional.empty();
  }
}
