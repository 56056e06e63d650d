package dev.respot.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * Counts the requests of one survey. Run it with {@code mvn test -pl src/core
 * -Dtest=SurveyBenchmark}.
 */
class SurveyBenchmark {
  private static final int FILES = 100;

  @Test
  void onlyTheFolderListingGrowsWithTheNumberOfCheckpoints() {
    Bucket small = survey(1_000);
    Bucket large = survey(10_000);
    assertThat(large.reads).isEqualTo(small.reads);
    assertThat(large.listPages - small.listPages).isEqualTo(9);
  }

  /** Hugging Face checkpoints that are nearly all weight shards, of which the newest is torn. */
  private static Bucket survey(int checkpoints) {
    Bucket bucket = new Bucket();
    byte[] shard = Samples.whole(".safetensors");
    for (int step = 1; step <= checkpoints; step++) {
      String folder = "checkpoint-" + step + "/";
      for (int file = 1; file <= FILES - 6; file++) {
        bucket.put(folder + "model-" + file + "-of-94.safetensors", shard);
      }
      bucket.put(folder + "model.safetensors.index.json", "{}");
      bucket.saveHuggingFace(step, "");
    }
    bucket.remove("checkpoint-" + checkpoints + "/trainer_state.json");
    assertThat(bucket.survey().resume().step()).isEqualTo(checkpoints - 1);
    System.out.printf(
        "%,d checkpoints of %d files: %d listing pages, %d ranged reads, %,d bytes read%n",
        checkpoints, FILES, bucket.listPages, bucket.reads, bucket.bytesRead);
    return bucket;
  }
}
