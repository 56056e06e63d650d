package dev.respot.placement;

import static dev.respot.machine.Capacity.ON_DEMAND;
import static dev.respot.machine.Capacity.SPOT;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * The safety net, in a world worse than the backtest's: looks are uneven, and a preemption undoes
 * work and goes unnoticed until the next look. Times are in seconds.
 */
class DeadlineTest {
  @Test
  void noDeadlineIsMissedWhileOnDemandIsGranted() {
    int preemptions = 0;
    for (int seed = 0; seed < 1500; seed++) {
      preemptions += playToTheEnd(seed);
    }
    assertThat(preemptions).isGreaterThan(1000);
  }

  private static int playToTheEnd(int seed) {
    Random random = new Random(seed);
    int changeover = random.nextInt(4) * random.nextInt(400);
    int lost = random.nextInt(3) * random.nextInt(900);
    int look = 300 + random.nextInt(900);
    int work = 1 + random.nextInt(20_000);
    int deadline = work + changeover + random.nextInt(12_000);
    double refusing = random.nextDouble();
    double preempting = random.nextDouble();
    Map<Zone, Price> prices = prices(random);
    Map<Zone, ZoneStats> zoneStats = new HashMap<>();
    HeldMachines running = null;
    int preemptions = 0;
    long left = work;
    long now = 0;
    while (true) {
      Instant at = Instant.ofEpochSecond(now);
      OfferChoice advice =
          CostPolicy.advise(
              new CostPolicyInput(
                  at,
                  Instant.ofEpochSecond(deadline),
                  ofSeconds(left),
                  ofSeconds(changeover),
                  ofSeconds(lost),
                  1,
                  1,
                  SampleOffers.byZone(zoneStats),
                  null,
                  running,
                  Set.of(SPOT, ON_DEMAND),
                  ofSeconds(look),
                  false),
              SampleOffers.at(prices));
      assertThat(advice.deadlineAtRisk()).as("at risk, seed %d", seed).isFalse();
      for (ChosenOffer chosen : advice.tries()) {
        Placement placement = chosen.placement();
        if (placement.capacity() == ON_DEMAND || random.nextDouble() >= refusing) {
          running = new HeldMachines(placement.zone(), placement.capacity(), at, null);
          break;
        }
        zoneStats.put(
            placement.zone(), zoneStats.getOrDefault(placement.zone(), ZoneStats.NONE).refused(at));
      }
      long next = now + (random.nextBoolean() ? look : 1 + random.nextInt(look));
      if (running != null && running.capacity() == SPOT && random.nextDouble() < preempting) {
        left = Math.min(work, left + lost);
        ZoneStats before = zoneStats.getOrDefault(running.zone(), ZoneStats.NONE);
        zoneStats.put(
            running.zone(),
            before.preempted(at, ofSeconds(now - running.since().getEpochSecond())));
        running = null;
        preemptions++;
      } else if (running != null) {
        long from = Math.max(now, running.since().getEpochSecond() + changeover);
        if (from + left <= next) {
          assertThat(from + left).as("finish, seed %d", seed).isLessThanOrEqualTo(deadline);
          return preemptions;
        }
        left -= Math.max(0, next - from);
      }
      now = next;
    }
  }

  private static Map<Zone, Price> prices(Random random) {
    boolean flat = random.nextInt(4) == 0;
    Map<Zone, Price> prices = new LinkedHashMap<>();
    for (int region = random.nextInt(4); region >= 0; region--) {
      Price price = new Price(1 + random.nextInt(40), 30 + random.nextInt(70));
      prices.put(new Zone("us-west" + region + "-a"), flat ? new Price(0, 0) : price);
    }
    return prices;
  }
}
