package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The way between a handler and the cloud, on which every call can go wrong. */
record Network(Dice dice, Strands strands, Consumer<String> trace, AtomicLong calls) {
  private static final Duration LATENCY = Duration.ofMillis(400);
  private static final Duration LONG_FREEZE = Duration.ofMinutes(15);

  <T> T call(Supplier<T> call) {
    calls.incrementAndGet();
    between();
    if (dice.fires(Fault.CALL_REFUSED_429_403_OR_503)) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "try again later");
    }
    T result = call.get();
    between();
    if (dice.fires(Fault.REPLY_LOST)) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "the reply was lost");
    }
    return result;
  }

  void send(Runnable call) {
    call(
        () -> {
          call.run();
          return true;
        });
  }

  /** Widens a race that chance alone would seldom find. */
  void delay(Fault fault) {
    if (strands.isInStrand() && dice.fires(fault)) {
      strands.sleep(dice.upTo(Duration.ofSeconds(10)));
    }
  }

  private void between() {
    if (dice.fires(Fault.CRASH)) {
      trace.accept("a handler crashes");
      throw new Strands.Crash();
    } else if (strands.isInStrand() && dice.fires(Fault.FREEZE)) {
      trace.accept("a handler freezes");
      strands.sleep(dice.upTo(LONG_FREEZE));
      trace.accept("a frozen handler goes on");
    } else if (strands.isInStrand() && dice.random.nextInt(4) == 0) {
      strands.sleep(dice.upTo(LATENCY));
    }
  }
}
