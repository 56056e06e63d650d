package dev.respot.sim;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/** What every scenario goes through: a stretch of trouble, then calm in which all must finish. */
final class FaultProfile {
  private static final Duration TROUBLED_TURN = Duration.ofSeconds(40);
  private static final Duration CALM_TURN = Duration.ofSeconds(70);

  private final World world;
  private final MachineTrouble machineTrouble;

  FaultProfile(World world) {
    this.world = world;
    this.machineTrouble = new MachineTrouble(world);
  }

  /** In each turn the cloud strikes once, and the user meddles once. */
  void trouble(Duration length, Runnable meddle) {
    for (Duration passed = Duration.ZERO;
        passed.compareTo(length) < 0;
        passed = passed.plus(TROUBLED_TURN)) {
      world.time.after(world.random.upTo(TROUBLED_TURN), machineTrouble::strike);
      world.time.after(world.random.upTo(TROUBLED_TURN), meddle);
      world.time.run(TROUBLED_TURN);
    }
  }

  /** Stops the faults, and has the user attend in each turn until nothing is left over. */
  void calm(Duration limit, Supplier<Optional<String>> leftover, Runnable attend) {
    world.random.calm();
    machineTrouble.end();
    Watchdog watchdog = new Watchdog(world);
    Instant giveUp = world.time.instant().plus(limit);
    // A request that was delayed can still arrive after everything looks finished.
    Instant lastStraggler = world.time.instant().plus(FaultyBackend.LATEST_ARRIVAL);
    for (Optional<String> left = leftover.get();
        left.isPresent() || world.time.instant().isBefore(lastStraggler);
        left = leftover.get()) {
      if (world.time.instant().isAfter(giveUp)) {
        throw new Violation("long after the faults stopped, " + left.orElseThrow());
      }
      attend.run();
      world.time.run(CALM_TURN);
      watchdog.check();
    }
    world.ledger.checkRequestsSettled();
    world.installations.forEach(Installation::checkWebhook);
  }
}
