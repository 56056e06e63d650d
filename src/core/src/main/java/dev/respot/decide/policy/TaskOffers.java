package dev.respot.decide.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.observation.Observation;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.DataCost;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.NoOffer;
import dev.respot.placement.Offer;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.OfferRanking;
import dev.respot.placement.OfferRanking.RankedOffer;
import dev.respot.placement.Offers;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.record.Attempt;
import dev.respot.record.Forecast;
import dev.respot.record.TaskRecord;
import dev.respot.task.Footprint;
import dev.respot.task.Policy;
import dev.respot.task.TaskSpec;
import dev.respot.termination.Reason;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A task's offers and rules as they stand in one pass, ready for the {@link OfferChooser}. */
public final class TaskOffers {
  private final TaskRecord record;
  private final Observation seen;
  private final Timings timings;
  private final Offers offers;
  private final OfferRanking ranking;
  private final List<RankedOffer> ranked;

  public TaskOffers(TaskRecord record, Observation seen, Timings timings) {
    this.record = record;
    this.seen = seen;
    this.timings = timings;
    TaskSpec spec = record.spec();
    offers = Offers.of(spec, seen.capacitySnapshot().catalog());
    ranking =
        new OfferRanking(
            spec,
            seen.capacitySnapshot(),
            dataCost(record, seen.now()),
            record.search(),
            seen.now().minus(timings.zoneCooldown()));
    ranked = ranking.rank(offers.cheapestOfEachPool());
  }

  public static DataCost dataCost(TaskRecord record, Instant now) {
    TaskSpec spec = record.spec();
    return new DataCost(
        requireNonNullElse(spec.costSpec().footprint(), Footprint.NONE),
        spec.machine().machines(),
        record.progress().savedBytes(),
        record.progress().workDone().interval().orElse(null),
        Forecast.of(record, now).map(Forecast::fromCheckpoint).orElse(null));
  }

  public Offers offers() {
    return offers;
  }

  public OfferRanking ranking() {
    return ranking;
  }

  /** Best first. */
  public List<RankedOffer> ranked() {
    return ranked;
  }

  public OfferChooser chooser() {
    CostPolicyInputs inputs = new CostPolicyInputs(record, seen, timings);
    FallbackRules rules = rules(inputs);
    return new OfferChooser(ranked, record.spec().zones(), rules, inputs.under(rules));
  }

  /** Counts the attempt that is still stopping, which is charged only when it is closed. */
  private FallbackRules rules(CostPolicyInputs inputs) {
    Attempt attempt = record.attempt();
    int latest =
        attempt != null && attempt.end() != null && attempt.end().reason() == Reason.PREEMPTED
            ? 1
            : 0;
    int preemptions = record.budgets().preemptions() + latest;
    CapacitySearch search = record.search().withQueued(record.search().queued() || isQueued());
    Policy policy = Limits.remaining(record, seen.now());
    // It would wait in vain for Spot of which it has no offer.
    policy =
        policy.withSpot(
            policy.spot() && (has(Capacity.SPOT) || policy.fallback() == null || ranked.isEmpty()));
    if (inputs.deadline() != null) {
      return new FallbackRules(policy, preemptions, false, search);
    }
    Instant advanced = record.progress().advancedAt();
    boolean hasAdvanced =
        attempt != null && advanced != null && advanced.isAfter(attempt.beganAt());
    int fruitless = hasAdvanced ? 0 : record.budgets().fruitless() + latest;
    return FallbackRules.withoutDeadline(
        policy, preemptions, fruitless, inputs.canResume(), search);
  }

  /** This round has found no offer, or only the project's other machines keep it from Spot. */
  public boolean isQueued() {
    List<CapacitySearch.Refused> spot =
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
                            .map(RankedOffer::offer)
                            .filter(
                                offer ->
                                    offer.zone().equals(each.zone())
                                        && Placement.agree(offer.pool(), each.pool()))
                            .anyMatch(this::fitsTheQuota)));
  }

  /** A quota that is too small for the task never comes free. */
  private boolean fitsTheQuota(Offer offer) {
    Catalog catalog = seen.capacitySnapshot().catalog();
    return catalog
        .obstacle(
            requireNonNull(record.spec().project()),
            MachineOption.meeting(offer.machine(), catalog).get(0),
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
        ? Optional.of(NoOffer.of(record.spec(), seen.capacitySnapshot().catalog(), offers).why())
        : Optional.empty();
  }
}
