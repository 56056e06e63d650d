package dev.respot.sim;

import dev.respot.cloudmodel.Guest;
import dev.respot.termination.Reason;
import java.time.Duration;

/** A user's own VM: it needs a few minutes without a break, and then shuts itself down. */
final class OwnWork implements Guest {
  private boolean on = true;

  OwnWork(World world, Host host) {
    world.time.after(
        Duration.ofMinutes(5),
        () -> {
          if (on) {
            world.ledger.happened(host.name(), Reason.GUEST_SHUTDOWN);
            host.onPowerOff().run();
          }
        });
  }

  @Override
  public void notice() {}

  @Override
  public void shutDown(Runnable halted) {
    on = false;
  }

  @Override
  public void powerOff() {
    on = false;
  }
}
