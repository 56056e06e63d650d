package dev.respot.checkpoint.retention;

import static dev.respot.checkpoint.Bucket.CUSTOM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PruningTest {
  private final Bucket bucket = new Bucket();

  @Test
  void withoutKeepNothingOfTheUsersGoes() {
    bucket.save("", 1, 2, 3);
    bucket.prune(CUSTOM.withLocalDir("out"), Choice.NEWEST);
    assertThat(bucket.deleted).isEmpty();
  }

  @Test
  void onlyWholeSavesCountAndTheMarkerGoesFirst() {
    bucket.save("", 1, 2, 3);
    bucket.put("step-4/A", "still being written").put("notes.txt", "mine");
    bucket.prune(CUSTOM.withKeep(2), Choice.NEWEST);
    assertThat(bucket.deleted).containsExactly("step-1/DONE", "step-1/A");
  }

  @Test
  void modelsThatEndAtTheSameStepAreNotOneRunsCheckpoints() {
    for (int width : List.of(16, 32, 64)) {
      bucket.put(
          "ckpt_width_" + width + ".pt", Samples.torch(1, 1, Map.of("optimizer", 1, "step", 9)));
    }
    assertThat(bucket.scan().resume().guessed()).isFalse();
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(bucket.deleted).isEmpty();
  }

  @Test
  void aNameAloneProvesNoCheckpoint() {
    for (int number : List.of(1, 2, 3)) {
      bucket.put("checkpoint_" + number + ".pt", Samples.torch(1, 1, Map.of("layer", 1)));
    }
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(bucket.deleted).isEmpty();
  }

  @Test
  void aSaveThatIsSetAsideDoesNotCount() {
    bucket.save("", 1, 2, 3);
    String id = bucket.scan(CUSTOM, Choice.NEWEST).resume().id();
    bucket.prune(CUSTOM.withKeep(1), new Choice(List.of(id), null, null, null));
    assertThat(bucket.deleted).containsExactly("step-1/DONE", "step-1/A");
  }

  @Test
  void aStepBackKeepsTheChosenSaveAndThoseMadeSince() {
    bucket.save("", 1, 8, 9, 2);
    bucket.prune(CUSTOM.withKeep(1), new Choice(List.of(), 1L, null, null));
    assertThat(bucket.deleted).containsExactly("step-8/DONE", "step-8/A");
  }

  @Test
  void startFromIsNeverDeletedEvenBelowTheTasksOwnRoot() {
    bucket.save("", 1, 10, 11);
    CheckpointSpec spec = CUSTOM.withKeep(1);
    bucket.prune(spec.withStartFrom(Bucket.ROOT), Choice.NEWEST);
    assertThat(bucket.deleted).isEmpty();
    bucket.prune(spec.withStartFrom(Bucket.ROOT.resolve("step-1/")), Choice.NEWEST);
    assertThat(bucket.deleted).containsExactly("step-10/DONE", "step-10/A");
  }

  @Test
  void startFromIsNeverDeletedWhenItIsAWholeBucket() {
    bucket.save("", 1, 2);
    ObjectUri top = new ObjectUri(Bucket.ROOT.bucket(), "");
    CheckpointSpec spec = CUSTOM.withUri(top).withPattern("run/step-{step}").withKeep(1);
    bucket.prune(spec.withStartFrom(top), Choice.NEWEST);
    assertThat(bucket.deleted).isEmpty();

    bucket.prune(spec, Choice.NEWEST);
    assertThat(bucket.deleted).containsExactly("step-1/DONE", "step-1/A");
  }

  @Test
  void huggingFacesBestCheckpointIsRestoredAndKept() {
    for (int step = 1; step <= 3; step++) {
      bucket.saveHuggingFace(step, ", \"best_model_checkpoint\": \"out/checkpoint-1\"");
    }
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(bucket.deleted).hasSize(5).allMatch(path -> path.startsWith("checkpoint-2/"));
    assertThat(bucket.scan().restore()).hasSize(10);
  }

  @Test
  void aSaveThatIsNamedBestStaysUnlessThereIsNoOtherKind() {
    bucket.putWhole("", "best-step=1.ckpt", "step=2.ckpt", "step=3.ckpt");
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(bucket.deleted).containsExactly("step=2.ckpt");

    Bucket onlyBest = new Bucket().putWhole("", "best-step=1.ckpt", "best-step=2.ckpt");
    onlyBest.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(onlyBest.deleted).containsExactly("best-step=1.ckpt");
  }

  @Test
  void theSiblingThatVouchesForASaveStays() {
    bucket.putWhole("global_step1/", "mp_rank_00_model_states.pt").put("latest", "global_step1");
    bucket.putWhole("global_step2/", "mp_rank_00_model_states.pt");
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
    assertThat(bucket.scan().resume().step()).isEqualTo(2);
  }

  @Test
  void oneCallDeletesABoundedNumberAndTheNextGoesOn() {
    int saves = Pruning.MAX_DELETES / 4 + 10;
    for (int step = 1; step <= saves; step++) {
      bucket.put("step-" + step + "/B", "b").put("step-" + step + "/C", "c").save("", step);
    }
    bucket.prune(CUSTOM.withKeep(1), Choice.NEWEST);
    assertThat(bucket.deleted).hasSize(Pruning.MAX_DELETES);
    bucket.prune(CUSTOM.withKeep(1), Choice.NEWEST);
    assertThat(bucket.paths()).hasSize(4).allMatch(it -> it.startsWith("step-" + saves + "/"));
  }
}
