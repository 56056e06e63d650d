package dev.respot.sim;

import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A run's only source of chance. Each run turns on its own subset of the faults. */
final class SeededRandom {
  private static final double SHARE_ON = 0.6;

  final Random random;
  final Map<Fault, Long> fired = new EnumMap<>(Fault.class);
  private final Set<Fault> on = EnumSet.noneOf(Fault.class);

  /** With every fault off. */
  SeededRandom(long seed) {
    // Neighbouring seeds give Random similar first numbers.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  void turnOnSome() {
    Stream.of(Fault.values()).filter(fault -> random.nextDouble() < SHARE_ON).forEach(on::add);
  }

  void turnOn(Fault... faults) {
    on.addAll(List.of(faults));
  }

  void calm() {
    on.clear();
  }

  boolean fires(Fault fault) {
    boolean fires = on.contains(fault) && random.nextDouble() < fault.chance;
    if (fires) {
      fired.merge(fault, 1L, Long::sum);
    }
    return fires;
  }

  Duration upTo(Duration most) {
    return Duration.ofMillis(random.nextLong(most.toMillis() + 1));
  }

  Duration seconds(int least, int most) {
    return Duration.ofSeconds(least).plus(upTo(Duration.ofSeconds(most - (long) least)));
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
