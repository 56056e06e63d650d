package dev.respot.machine;

import java.util.function.DoubleBinaryOperator;
import org.jspecify.annotations.Nullable;

/** A price of which either side may be unknown, or not on sale. Null is never zero. */
public record Quote(@Nullable Double spotUsdPerHour, @Nullable Double onDemandUsdPerHour) {
  public static final Quote UNKNOWN = new Quote(null, null);

  public static Quote of(Price price) {
    return new Quote(price.spotUsdPerHour(), price.onDemandUsdPerHour());
  }

  public @Nullable Double usdPerHour(Capacity capacity) {
    return capacity == Capacity.SPOT ? spotUsdPerHour : onDemandUsdPerHour;
  }

  public Quote with(Capacity capacity, @Nullable Double usd) {
    return capacity == Capacity.SPOT
        ? new Quote(usd, onDemandUsdPerHour)
        : new Quote(spotUsdPerHour, usd);
  }

  /** Null unless both sides are known. */
  public @Nullable Price whole() {
    return spotUsdPerHour == null || onDemandUsdPerHour == null
        ? null
        : new Price(spotUsdPerHour, onDemandUsdPerHour);
  }

  public Quote times(double amount) {
    return combine(this, (usd, same) -> usd * amount);
  }

  /** A sum with an unknown part is unknown. */
  public Quote plus(Quote other) {
    return combine(other, Double::sum);
  }

  private Quote combine(Quote other, DoubleBinaryOperator how) {
    return new Quote(
        combine(spotUsdPerHour, other.spotUsdPerHour, how),
        combine(onDemandUsdPerHour, other.onDemandUsdPerHour, how));
  }

  private static @Nullable Double combine(
      @Nullable Double one, @Nullable Double other, DoubleBinaryOperator how) {
    return one == null || other == null ? null : how.applyAsDouble(one, other);
  }
}
