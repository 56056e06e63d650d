package dev.respot.machine;

/** What all of a task's machines cost in one zone. */
public record Price(double spotUsdPerHour, double onDemandUsdPerHour) {
  public double usdPerHour(Capacity capacity) {
    return capacity == Capacity.SPOT ? spotUsdPerHour : onDemandUsdPerHour;
  }
}
