package dev.respot.catalog;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What moving data between a bucket and a region costs, by Google's prices of October 2026. */
public final class Egress {
  private static final double BYTES_PER_GIB = 1L << 30;

  /** The first that fits a location holds. Between two of them, the dearer rate is paid. */
  private enum Area {
    LATIN_AMERICA(0.14, "southamerica"),
    MIDDLE_EAST_AND_AFRICA(0.11, "me-", "africa"),
    OCEANIA_AND_INDONESIA(0.10, "australia", "asia-southeast2"),
    ASIA(0.08, "asia"),
    EUROPE(0.02, "eu"),
    NORTH_AMERICA(0.02, "us", "nam", "northamerica");

    private static final double ACROSS_THE_ATLANTIC = 0.05;

    private final double usdPerGib;
    private final Pattern locations;

    Area(double usdPerGib, String... prefixes) {
      this.usdPerGib = usdPerGib;
      this.locations = Pattern.compile(String.join("|", prefixes));
    }

    static Optional<Area> of(String location) {
      return Stream.of(values())
          .filter(area -> area.locations.matcher(location).lookingAt())
          .findFirst();
    }

    double usdPerGibTo(Area other) {
      return Math.max(
          Math.max(usdPerGib, other.usdPerGib), this == other ? 0 : ACROSS_THE_ATLANTIC);
    }
  }

  private Egress() {}

  /** A bucket in several regions is local to none. A place that is not known is not counted. */
  public static double usd(String bucketLocation, String region, long bytes) {
    return bucketLocation.equals(region) || bytes == 0
        ? 0
        : Area.of(bucketLocation)
                .flatMap(from -> Area.of(region).map(from::usdPerGibTo))
                .orElse(0.0)
            * bytes
            / BYTES_PER_GIB;
  }
}
