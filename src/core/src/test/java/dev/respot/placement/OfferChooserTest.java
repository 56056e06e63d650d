package dev.respot.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.catalog.Catalog;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.task.Footprint;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import dev.respot.termination.Reason;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class OfferChooserTest {
  private static final Zone A = new Zone("us-central1-a");
  private static final Zone B = new Zone("us-central1-b");
  private static final Zone EAST = new Zone("us-east4-a");
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
  private static final CapacitySearch BEGUN = CapacitySearch.NEW.withSince(NOW);

  private static Optional<Placement> place(CapacitySearch search, int preemptions, Instant now) {
    TaskSpec spec =
        TaskFile.parse(
            TaskDocument.of(
                "t.yaml",
                "{name: t, command: c, vm: {machineType: e2-small}}",
                List.of("zones=" + List.of(A, B, EAST))));
    DataCost free = new DataCost(Footprint.NONE, 1, 0, null, null);
    List<OfferRanking.RankedOffer> ranked =
        new OfferRanking(
                spec,
                CapacitySnapshot.NONE,
                free,
                search,
                now.minus(Timings.GOOGLE_CLOUD.zoneCooldown()))
            .rank(Offers.of(spec, Catalog.NONE).cheapestOfEachPool());
    return new OfferChooser(
            ranked,
            spec.zones(),
            FallbackRules.withoutDeadline(spec.policy(), preemptions, 0, false, search),
            null)
        .advise(now).tries().stream().findFirst().map(ChosenOffer::placement);
  }

  private static CapacitySearch refusedInA(Reason reason, Refusal.Scope scope, String... hints) {
    return BEGUN.refusedAt(
        new Placement(A, Capacity.SPOT, "", null),
        new Refusal(reason, scope, "", List.of(hints), null));
  }

  @Test
  void theZoneThatJustPreemptedComesLastUntilItHasCooled() {
    CapacitySearch search = BEGUN.preemptedIn(A, NOW);

    assertThat(place(search, 1, NOW).orElseThrow().zone()).isEqualTo(B);
    assertThat(place(search, 1, NOW.plusSeconds(16 * 60)).orElseThrow().zone()).isEqualTo(A);
  }

  @Test
  void theReasonNamesTheZoneThatPreemptedLast() {
    CapacitySearch search = BEGUN.preemptedIn(A, NOW.minusSeconds(60)).preemptedIn(EAST, NOW);

    assertThat(place(search, 2, NOW).orElseThrow().why())
        .isEqualTo("Spot in " + B + ", since " + EAST + " preempted the task lately.");
  }

  @Test
  void aStockoutsHintIsFollowed() {
    assertThat(
            place(refusedInA(Reason.NO_CAPACITY, Refusal.Scope.ZONE), 0, NOW).orElseThrow().zone())
        .isEqualTo(B);
    assertThat(
            place(refusedInA(Reason.NO_CAPACITY, Refusal.Scope.ZONE, EAST.name()), 0, NOW)
                .orElseThrow()
                .zone())
        .isEqualTo(EAST);
  }

  @Test
  void aQuotaErrorRulesOutItsRegionOrEverywhere() {
    assertThat(place(refusedInA(Reason.QUOTA, Refusal.Scope.REGION), 0, NOW).orElseThrow().zone())
        .isEqualTo(EAST);
    assertThat(place(refusedInA(Reason.QUOTA, Refusal.Scope.EVERYWHERE), 0, NOW)).isEmpty();
  }

  @Test
  void theFallbackComesByCountOrByTimeAndNotBefore() {
    CapacitySearch waiting = BEGUN.withRounds(3);

    assertThat(place(waiting, 2, NOW.plusSeconds(1799)).orElseThrow().capacity())
        .isEqualTo(Capacity.SPOT);
    assertThat(place(waiting, 2, NOW.plusSeconds(1800)).orElseThrow().capacity())
        .isEqualTo(Capacity.ON_DEMAND);
    assertThat(place(BEGUN, 3, NOW).orElseThrow().capacity()).isEqualTo(Capacity.ON_DEMAND);
  }
}
