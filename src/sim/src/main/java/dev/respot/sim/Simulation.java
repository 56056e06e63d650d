package dev.respot.sim;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the production handlers through seeded trouble. Usage: {@code Simulation COUNT
 * [FIRST_SEED]}, or {@code Simulation --seed SEED} to replay one with its trace.
 */
public final class Simulation {
  private static final int BATCH = 1000;
  private static final int PIPELINE_EVERY = 5;

  /** One seed's result. */
  record Result(long seed, Map<Fault, Long> fired, @Nullable String violation, String trace) {
    String describe() {
      return trace
          + "\n\nSeed "
          + seed
          + " broke a rule: "
          + violation
          + "\nReplay it with: src/sim/simulate --seed "
          + seed;
    }
  }

  private Simulation() {}

  static boolean isPipeline(long seed) {
    return seed % PIPELINE_EVERY == PIPELINE_EVERY - 1;
  }

  static Result run(long seed, Sabotage sabotage, boolean wantsTrace) {
    SeededRandom random = new SeededRandom(seed);
    try (World world = new World(random, sabotage)) {
      try {
        if (isPipeline(seed)) {
          new PipelineScenario(world).run();
        } else {
          new Scenario(world).run();
        }
        return new Result(seed, random.fired, null, wantsTrace ? world.traced() : "");
      } catch (AssertionError | RuntimeException e) {
        String where =
            e instanceof Violation ? "" : " at " + Stream.of(e.getStackTrace()).limit(6).toList();
        return new Result(seed, random.fired, e + where, world.traced());
      }
    }
  }

  public static void main(String[] arguments) {
    boolean replay = arguments.length == 2 && arguments[0].equals("--seed");
    if (arguments.length == 0
        || arguments.length > 2
        || !Stream.of(arguments).skip(replay ? 1 : 0).allMatch(word -> word.matches("\\d{1,15}"))) {
      System.err.println("usage: simulate COUNT [FIRST_SEED], or: simulate --seed SEED");
      System.exit(2);
    } else if (replay) {
      Result result = run(Long.parseLong(arguments[1]), Sabotage.NONE, true);
      System.out.println(result.violation() == null ? result.trace() : result.describe());
      System.exit(result.violation() == null ? 0 : 1);
    }
    long first = arguments.length == 2 ? Long.parseLong(arguments[1]) : 0;
    System.exit(runMany(first, Long.parseLong(arguments[0])) ? 0 : 1);
  }

  /** Takes the seeds in order on every core, and tells the tally as it goes. */
  private static boolean runMany(long first, long count) {
    Map<Fault, Long> fired = new EnumMap<>(Fault.class);
    long violations = 0;
    for (long done = 0; done < count; ) {
      long end = Math.min(count, done + BATCH);
      for (Result result :
          LongStream.range(first + done, first + end)
              .parallel()
              .mapToObj(seed -> run(seed, Sabotage.NONE, false))
              .toList()) {
        result.fired().forEach((fault, times) -> fired.merge(fault, times, Long::sum));
        if (result.violation() != null) {
          violations++;
          System.out.println("seed " + result.seed() + ": " + result.violation());
        }
      }
      done = end;
      System.err.printf(
          Locale.ROOT, "%,d seeds, %,d violations, faults %s%n", done, violations, fired);
    }
    fired.forEach((fault, times) -> System.out.printf(Locale.ROOT, "%-28s %,12d%n", fault, times));
    return violations == 0;
  }
}
