package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The way between a handler and the cloud, on which every call can go wrong. */
record Network(
    SeededRandom random, HandlerThreads threads, Consumer<String> trace, AtomicLong calls) {
  private static final Duration LATENCY = Duration.ofMillis(400);
  private static final Duration LONG_FREEZE = Duration.ofMinutes(15);

  <T> T call(Supplier<T> call) {
    calls.incrementAndGet();
    between();
    if (random.fires(Fault.CALL_REFUSED_429_403_OR_503)) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "try again later");
    }
    T result = call.get();
    between();
    if (random.fires(Fault.REPLY_LOST)) {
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
    if (threads.isInHandlerThread() && random.fires(fault)) {
      threads.sleep(random.upTo(Duration.ofSeconds(10)));
    }
  }

  private void between() {
    if (random.fires(Fault.CRASH)) {
      trace.accept("a handler crashes");
      throw new HandlerThreads.Crash();
    } else if (threads.isInHandlerThread() && random.fires(Fault.FREEZE)) {
      trace.accept("a handler freezes");
      threads.sleep(random.upTo(LONG_FREEZE));
      trace.accept("a frozen handler goes on");
    } else if (threads.isInHandlerThread() && random.random.nextInt(4) == 0) {
      threads.sleep(random.upTo(LATENCY));
    }
  }
}
