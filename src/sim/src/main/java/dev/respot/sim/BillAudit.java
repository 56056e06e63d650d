package dev.respot.sim;

import dev.respot.record.Amounts;
import java.time.Instant;
import java.util.Map;

/** Holds respot's ledger against the model's bill, for one task's name, once the run is over. */
record BillAudit(World world, Installation installation, String task) {
  /**
   * The cloud tells nobody when a machine's power came and went, so respot counts from its request
   * until it sees the machine gone. In the model that adds 35 seconds, and trouble adds more.
   */
  private static final int MOST_SECONDS_OVER = 150;

  /** A machine that goes by itself after its attempt has ended is counted only up to that end. */
  private static final int MOST_SECONDS_UNDER = 60;

  void check() {
    Map<String, Double> bill = world.bill.of(installation.settings.deployment(), task);
    double billed = bill.values().stream().mapToDouble(usd -> usd).sum();
    double perSecond = bill.keySet().stream().mapToDouble(world.bill::usdPerHour).sum() / 3600;
    Amounts total =
        installation
            .queries
            .spend(Instant.EPOCH)
            .where(run -> run.task().name().equals(task))
            .total();
    long unwatched = world.unwatched.toSeconds();
    double ledger = total.machinesUsd();
    // A launch that was made before the catalog had prices is said to lack one.
    double least = total.incomplete() ? 0 : billed - (MOST_SECONDS_UNDER + unwatched) * perSecond;
    if (ledger > billed + (MOST_SECONDS_OVER + unwatched) * perSecond || ledger < least) {
      throw new Violation(
          "the ledger has $%.4f for %s, and the bill is %s".formatted(ledger, task, bill));
    }
  }
}
