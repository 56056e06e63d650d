package dev.respot.placement;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.Json;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ZoneStatsTest {
  private static final ZoneStats OUT =
      ZoneStats.NONE.granted(hour(0)).preempted(hour(2), ofHours(2)).refused(hour(5));

  private static Instant hour(int hour) {
    return Instant.EPOCH.plus(ofHours(hour));
  }

  @Test
  void anOutageLastsUntilAGrantOrADayWithoutNews() {
    assertThat(OUT.outAt(hour(6))).isEqualTo(hour(2));
    assertThat(OUT.granted(hour(6)).outAt(hour(6))).isNull();
    assertThat(OUT.granted(hour(6)).refused(hour(7)).outAt(hour(7))).isEqualTo(hour(7));
    assertThat(OUT.refused(hour(40)).outAt(hour(40))).isEqualTo(hour(40));
  }

  @Test
  void countersStayBoundedAndFollowTheLatestLives() {
    ZoneStats zoneStats = ZoneStats.NONE.preempted(hour(0), ofHours(500));
    for (int hour = 1; hour < 300; hour++) {
      zoneStats = zoneStats.preempted(hour(hour), ofHours(1));
    }
    assertThat(zoneStats.preemptions()).isEqualTo(20);
    assertThat(zoneStats.heldHours()).isBetween(20.0, 20.1);
  }

  @Test
  void itSurvivesStorage() {
    List<ZoneStats> all =
        List.of(
            ZoneStats.NONE,
            OUT,
            OUT.granted(hour(9)),
            ZoneStats.NONE.refused(hour(5)),
            ZoneStats.NONE.preempted(hour(2), ofHours(1)));
    for (ZoneStats a : all) {
      assertThat(Json.read(Json.bytes(a), ZoneStats.class, "news")).isEqualTo(a);
    }
  }
}
