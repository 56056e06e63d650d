package dev.respot.record;

/**
 * Money, in US dollars at list prices.
 *
 * @param savedUsd against the same machines on demand
 * @param incomplete some machine had no price, so the cost is higher than this
 */
public record Amounts(
    double machinesUsd, double egressUsd, double storageUsd, double savedUsd, boolean incomplete) {
  public static final Amounts NONE = new Amounts(0, 0, 0, 0, false);

  public double costUsd() {
    return machinesUsd + egressUsd + storageUsd;
  }

  public Amounts plus(Amounts other) {
    return new Amounts(
        machinesUsd + other.machinesUsd,
        egressUsd + other.egressUsd,
        storageUsd + other.storageUsd,
        savedUsd + other.savedUsd,
        incomplete || other.incomplete);
  }

  public Amounts times(double share) {
    return new Amounts(
        machinesUsd * share, egressUsd * share, storageUsd * share, savedUsd * share, incomplete);
  }
}
