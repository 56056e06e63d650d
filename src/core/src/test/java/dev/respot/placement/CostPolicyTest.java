package dev.respot.placement;

import static dev.respot.machine.Capacity.ON_DEMAND;
import static dev.respot.machine.Capacity.SPOT;
import static dev.respot.placement.SampleOffers.byZone;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.machine.Capacity;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import dev.respot.placement.OfferRanking.RankedOffer;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CostPolicyTest {
  private static final Instant NOW = Instant.parse("2026-01-10T00:00:00Z");
  private static final Zone DEAR = new Zone("asia-south2-b");
  private static final Zone FAIR = new Zone("us-central1-a");
  private static final Zone CHEAP = new Zone("europe-west1-c");
  private static final Price FLAT = new Price(1, 1);

  private List<RankedOffer> offers =
      SampleOffers.at(prices(new Price(60, 100), new Price(20, 80), new Price(16, 90)));

  private OfferChoice advise(CostPolicyInput policyInput) {
    return CostPolicy.advise(policyInput, offers);
  }

  private static Map<Zone, Price> prices(Price dear, Price fair, Price cheap) {
    Map<Zone, Price> prices = new LinkedHashMap<>();
    prices.put(DEAR, dear);
    prices.put(FAIR, fair);
    prices.put(CHEAP, cheap);
    return prices;
  }

  /** Ten hours of work. A rescue takes 20 minutes, and a Spot launch needs 10 more. */
  private static CostPolicyInput withSlack(Duration slack) {
    return new CostPolicyInput(
        NOW,
        NOW.plus(ofHours(10)).plus(slack),
        ofHours(10),
        ofMinutes(10),
        Duration.ZERO,
        1,
        1,
        byZone(Map.of()),
        null,
        null,
        Set.of(SPOT, ON_DEMAND),
        ofMinutes(10),
        false);
  }

  private static HeldMachines on(Zone zone, Capacity capacity) {
    return new HeldMachines(zone, capacity, NOW.minus(ofHours(1)), null);
  }

  private static Map<Zone, ZoneStats> cheapOutFor(int hours) {
    ZoneStats zoneStats = ZoneStats.NONE;
    for (int ago = hours; ago >= 0; ago--) {
      zoneStats = zoneStats.refused(NOW.minus(ofHours(ago)));
    }
    return Map.of(CHEAP, zoneStats);
  }

  /** Four machines that each lasted this long. The last was lost three hours ago. */
  private static ZoneStats lives(Duration each) {
    ZoneStats zoneStats = ZoneStats.NONE;
    for (int later = 3; later >= 0; later--) {
      zoneStats = zoneStats.preempted(NOW.minus(ofHours(3)).minus(each.multipliedBy(later)), each);
    }
    return zoneStats;
  }

  /** Nothing is known of the cheapest zone. */
  private static Map<Zone, ZoneStats> othersLast(Duration each) {
    return Map.of(DEAR, lives(each), FAIR, lives(each));
  }

  private List<String> tries(CostPolicyInput policyInput) {
    return advise(policyInput).tries().stream()
        .map(ChosenOffer::placement)
        .map(placement -> placement.capacity() == SPOT ? spot(placement) : onDemand(placement))
        .toList();
  }

  private static String spot(Placement placement) {
    return Map.of(DEAR, "dear", FAIR, "fair", CHEAP, "cheap").get(placement.zone());
  }

  private static String onDemand(Placement placement) {
    return "on-demand " + spot(placement);
  }

  private boolean atRisk(CostPolicyInput policyInput) {
    return advise(policyInput).deadlineAtRisk();
  }

  @Test
  void acceptsHigherPricesAsSlackRunsOut() {
    assertThat(tries(withSlack(ofHours(20)))).containsExactly("cheap");
    assertThat(tries(withSlack(ofHours(4)))).containsExactly("cheap", "fair");
    assertThat(tries(withSlack(ofMinutes(30))))
        .startsWith("cheap", "fair", "dear", "on-demand fair");
  }

  @Test
  void goesOnDemandWhenAPreemptionCouldNotBeMadeUp() {
    OfferChoice advice = advise(withSlack(ofMinutes(29)));
    assertThat(advice.deadlineAtRisk()).isFalse();
    assertThat(advice.tries().get(0).why())
        .isEqualTo(
            "On-demand in us-central1-a at $80.00 an hour, since 29m of slack is too little to"
                + " risk a preemption.");
    assertThat(tries(withSlack(ofMinutes(29)))).endsWith("cheap", "fair", "dear");
  }

  @Test
  void keepsHealthySpotWhileOnDemandCouldStillRescueIt() {
    CostPolicyInput running = withSlack(ofMinutes(20)).withRunning(on(FAIR, SPOT));
    assertThat(tries(running)).isEmpty();
    assertThat(atRisk(running)).isFalse();
    assertThat(tries(running.withLostOnPreemption(ofMinutes(1)))).startsWith("on-demand fair");
    assertThat(tries(running.withLookEvery(ofMinutes(11)))).startsWith("on-demand fair");
  }

  @Test
  void staysAndWarnsWhenEvenAMoveWouldBeLate() {
    CostPolicyInput running = withSlack(ofMinutes(9)).withRunning(on(FAIR, SPOT));
    assertThat(advise(running)).isEqualTo(new OfferChoice(List.of(), true));
    assertThat(atRisk(running.withRunning(on(FAIR, ON_DEMAND)))).isFalse();
  }

  @Test
  void saysHowLateATaskWillBe() {
    OfferChoice advice = advise(withSlack(ofHours(-2)));
    assertThat(advice.deadlineAtRisk()).isTrue();
    assertThat(advice.tries().get(0).why()).endsWith("the task will be at least 2h10m late.");
  }

  @Test
  void movesOnlyWhenTheSavingRepaysIt() {
    CostPolicyInput running = withSlack(ofHours(10)).withRunning(on(FAIR, SPOT));
    assertThat(tries(running)).containsExactly("cheap");
    assertThat(tries(running.withMoveUsd(50))).isEmpty();
    assertThat(tries(running.withWorkLeft(ofMinutes(30)))).isEmpty();
    assertThat(tries(running.withZoneStats(byZone(cheapOutFor(0))))).isEmpty();
    assertThat(tries(running.withRunning(on(CHEAP, SPOT)))).isEmpty();
    assertThat(tries(running.withRunning(on(FAIR, ON_DEMAND)))).startsWith("cheap", "fair");
  }

  @Test
  void distrustsAZoneThatKeepsPreempting() {
    ZoneStats zoneStats = ZoneStats.NONE;
    for (int hoursAgo = 32; hoursAgo > 12; hoursAgo--) {
      zoneStats = zoneStats.preempted(NOW.minus(ofHours(hoursAgo)), ofMinutes(5));
    }
    CostPolicyInput running = withSlack(ofHours(10)).withRunning(on(FAIR, SPOT));
    assertThat(tries(running.withZoneStats(byZone(Map.of(CHEAP, zoneStats))))).isEmpty();
    CostPolicyInput daysLater = running.withNow(NOW.plus(Duration.ofDays(2))).withDeadline(null);
    assertThat(tries(daysLater.withZoneStats(byZone(Map.of(CHEAP, zoneStats)))))
        .containsExactly("cheap");
  }

  @Test
  void inARoughMarketKeepsItsSlackForRelaunches() {
    CostPolicyInput idle = withSlack(ofHours(2));
    assertThat(tries(idle.withZoneStats(byZone(othersLast(ofHours(4))))))
        .containsExactly("cheap", "fair");
    assertThat(tries(idle.withZoneStats(byZone(othersLast(ofHours(1))))))
        .contains("dear", "on-demand fair");
    assertThat(tries(withSlack(ofHours(40)).withZoneStats(byZone(othersLast(ofHours(1))))))
        .containsExactly("cheap");
  }

  @Test
  void expectsAnUntriedZoneToBeAsRoughAsTheOthers() {
    CostPolicyInput running = withSlack(ofHours(3)).withRunning(on(FAIR, SPOT));
    assertThat(tries(running)).containsExactly("cheap");
    assertThat(tries(running.withZoneStats(byZone(othersLast(ofHours(1)))))).isEmpty();
  }

  @Test
  void oneFlickeringZoneDoesNotMakeAMarketRough() {
    CostPolicyInput idle = withSlack(ofHours(2));
    ZoneStats flickers = lives(ofMinutes(10));
    assertThat(tries(idle.withZoneStats(byZone(Map.of(DEAR, flickers)))))
        .containsExactly("cheap", "fair");
    assertThat(tries(idle.withZoneStats(byZone(Map.of(DEAR, flickers, FAIR, lives(ofHours(4)))))))
        .containsExactly("cheap", "fair");
  }

  @Test
  void aMarketIsCalmAgainWhenAMachineLastsOrTheNewsIsOld() {
    CostPolicyInput rough = withSlack(ofHours(3)).withZoneStats(byZone(othersLast(ofHours(1))));
    assertThat(tries(rough.withRunning(new HeldMachines(FAIR, SPOT, NOW.minus(ofHours(9)), null))))
        .containsExactly("cheap");
    Instant tomorrow = NOW.plus(Duration.ofDays(1));
    assertThat(tries(rough.withNow(tomorrow).withDeadline(tomorrow.plus(ofHours(12)))))
        .containsExactly("cheap", "fair");
  }

  @Test
  void leavesOnDemandForSpotEvenAfterInstantLosses() {
    CostPolicyInput running =
        withSlack(ofHours(40))
            .withRunning(on(FAIR, ON_DEMAND))
            .withZoneStats(byZone(othersLast(Duration.ZERO)));
    assertThat(tries(running)).startsWith("cheap");
  }

  @Test
  void learnsOnlyFromPoolsThatItMayHaveAsSpot() {
    CostPolicyInput rough = withSlack(ofHours(2)).withZoneStats(byZone(othersLast(ofHours(1))));
    offers.removeIf(each -> each.offer().zone().equals(DEAR) && each.offer().capacity() == SPOT);
    assertThat(advise(rough).tries())
        .extracting(chosen -> chosen.offer().capacity())
        .containsExactly(SPOT, SPOT);
  }

  @Test
  void countsTheWorkThatAShakierZoneWouldLose() {
    ZoneStats shaky = ZoneStats.NONE.preempted(NOW.minus(ofHours(3)), ofMinutes(5));
    CostPolicyInput running =
        withSlack(ofHours(40))
            .withRunning(on(FAIR, SPOT))
            .withZoneStats(byZone(Map.of(CHEAP, shaky)));
    assertThat(tries(running)).containsExactly("cheap");
    assertThat(tries(running.withLostOnPreemption(ofHours(1)))).isEmpty();
  }

  @Test
  void withoutADeadlineStartsAtOnceOnAnySpotThatPays() {
    CostPolicyInput endless = withSlack(Duration.ZERO).withDeadline(null);
    assertThat(tries(endless)).containsExactly("cheap", "fair", "dear");
    assertThat(atRisk(endless)).isFalse();

    offers = SampleOffers.at(prices(new Price(90, 100), new Price(79.5, 80), new Price(85, 90)));
    assertThat(tries(endless)).startsWith("on-demand fair").noneMatch("fair"::equals);
  }

  @Test
  void withoutADeadlineOnlyTheFullPriceSendsATaskWhereMachinesWereJustPreempted() {
    ZoneStats lost = ZoneStats.NONE.preempted(NOW.minus(ofMinutes(5)), ofHours(9));
    CostPolicyInput quick =
        withSlack(Duration.ZERO)
            .withDeadline(null)
            .withChangeover(Duration.ofSeconds(3))
            .withZoneStats(byZone(Map.of(CHEAP, lost)));

    assertThat(tries(quick.withRunning(on(DEAR, SPOT)))).containsExactly("fair");
    assertThat(tries(quick.withRunning(on(DEAR, ON_DEMAND)))).contains("cheap");
  }

  @Test
  void withoutADeadlineAShortTaskStaysWhereALongOneMoves() {
    CostPolicyInput running =
        withSlack(Duration.ZERO).withDeadline(null).withRunning(on(FAIR, SPOT));

    assertThat(tries(running.withWorkLeft(CostPolicyInput.workLeftAfter(ofMinutes(20))))).isEmpty();
    assertThat(tries(running.withWorkLeft(CostPolicyInput.workLeftAfter(ofHours(5)))))
        .containsExactly("cheap");
  }

  @Test
  void withoutPricesFollowsTheOrderAndKeepsOnDemandForTheDeadline() {
    offers = SampleOffers.at(prices(FLAT, FLAT, FLAT));
    CostPolicyInput flat =
        withSlack(ofMinutes(40))
            .withLastZone(CHEAP)
            .withZoneStats(byZone(Map.of(DEAR, ZoneStats.NONE.preempted(NOW, ofMinutes(1)))));
    assertThat(tries(flat)).containsExactly("dear", "fair", "cheap");
    assertThat(advise(flat).tries()).noneMatch(tried -> tried.why().contains("$"));
    assertThat(tries(flat.withDeadline(null).withZoneStats(byZone(cheapOutFor(48))))).hasSize(3);
    assertThat(tries(flat.withNow(NOW.plusSeconds(1))))
        .startsWith("dear", "fair", "cheap", "on-demand dear");
    assertThat(tries(flat.withRunning(on(CHEAP, SPOT)))).isEmpty();
    CostPolicyInput onDemand = flat.withRunning(on(DEAR, ON_DEMAND));
    assertThat(tries(onDemand)).isEmpty();
    assertThat(tries(onDemand.withDeadline(NOW.plus(ofHours(20))))).startsWith("dear");
  }

  @Test
  void usesOnlyTheAllowedCapacity() {
    CostPolicyInput spotOnly = withSlack(ofMinutes(25)).withAllowed(Set.of(SPOT));
    assertThat(tries(spotOnly)).containsExactly("cheap", "fair", "dear");
    assertThat(atRisk(spotOnly)).isTrue();
    assertThat(tries(spotOnly.withRunning(on(FAIR, SPOT)).withLookEvery(ofHours(1)))).isEmpty();
    CostPolicyInput onDemandOnly = withSlack(ofHours(20)).withAllowed(Set.of(ON_DEMAND));
    assertThat(tries(onDemandOnly))
        .containsExactly("on-demand fair", "on-demand cheap", "on-demand dear");
    assertThat(tries(onDemandOnly.withRunning(on(DEAR, ON_DEMAND)))).isEmpty();
  }

  @Test
  void copesWithNoWorkNoChangeoverAndNoZones() {
    CostPolicyInput bare = withSlack(ofHours(1)).withWorkLeft(Duration.ZERO);
    assertThat(tries(bare.withChangeover(Duration.ZERO))).containsExactly("cheap");
    offers = List.of();
    assertThat(advise(bare).tries()).isEmpty();
  }
}
