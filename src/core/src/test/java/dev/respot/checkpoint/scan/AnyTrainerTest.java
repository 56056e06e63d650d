package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.AgentRun;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * The validator for the agent's tests/cut_trainers.py, which generates trainers and other programs,
 * cuts them at every write and upload, and tries to resume from each folder. For more trainers than
 * the few here: {@code mvn test -pl src/core -Dtest=AnyTrainerTest -Drespot.trainers=300
 * -Drespot.seed=0}.
 */
class AnyTrainerTest {
  @TempDir Path scratch;

  @Test
  void theRestoredFolderCanBeResumedFromAndHoldsTheNewestUploadedSave() {
    int seed = Integer.getInteger("respot.seed", 0);
    int trainers = Integer.getInteger("respot.trainers", 3);
    int cuts = cut(IntStream.range(seed, seed + trainers)).sum();
    assertThat(cuts).isGreaterThan(50 * trainers);
    System.out.printf("%d trainers, %,d cuts%n", trainers, cuts);
  }

  /** These leave remnants of saves, gangs' first saves, and pointers that are being replaced. */
  @Test
  @EnabledIfSystemProperty(named = "respot.trainers", matches = ".+")
  void trainersWhoseCutsAreRareResumeToo() {
    assertThat(cut(IntStream.of(27, 28, 78, 82, 84, 87, 97)))
        .isNotEmpty()
        .allMatch(cuts -> cuts > 50);
  }

  @Test
  void foldsSweepsAndStateUnderOtherNamesComeBack() {
    assertThat(AgentRun.of(scratch, "other_shapes").questions()).isPositive();
  }

  /** How often each seed's trainer was cut. */
  private IntStream cut(IntStream seeds) {
    return seeds.parallel().map(seed -> AgentRun.of(scratch, "cut_trainers", seed).questions());
  }
}
