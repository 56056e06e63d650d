package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.ObjectStore;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** The rules that are one format's or one framework's own. */
class WholenessTest {
  @Test
  void huggingFacesOwnJsonFilesMustBeWholeAndTheUsersNeedNot() {
    for (String name : List.of("config", "generation_config", "adapter_config", "tokenizer")) {
      Bucket bucket = huggingFace().put("checkpoint-100/" + name + ".json", "{\"a\": ");
      assertThat(bucket.scan().resume().step()).as(name).isEqualTo(90);
    }
    Bucket bucket = huggingFace().put("checkpoint-100/notes.json", "");
    assertThat(bucket.scan().resume().step()).isEqualTo(100);
  }

  @Test
  void aValidZipThatLacksTensorsIsTorn() {
    assertRefused(
        new Bucket().put("ckpt_1.pt", Samples.torch(3, 2, Map.of())), "lacks 1 of its 3 tensors");
  }

  @Test
  void aLegacyTorchFileMustHoldAllItsData() {
    byte[] whole = Samples.legacyTorch();
    assertThat(new Bucket().put("ckpt_1.pt", whole).scan().resume()).isNotNull();
    assertRefused(new Bucket().put("ckpt_1.pt", Arrays.copyOf(whole, whole.length - 1)), "of its");
  }

  @Test
  void shardsMustBeAsLongAsTheirIndexSays() {
    assertRefused(
        new Bucket()
            .put("step-1/__0_0.distcp", "12")
            .put("step-1/.metadata", Samples.dcpMetadata("w", Map.of("__0_0.distcp", 3))),
        "has 2 of its 3 bytes");
    assertRefused(
        new Bucket()
            .put("ckpt-1.data-00000-of-00001", "12")
            .put("ckpt-1.index", Samples.tensorIndex("w", 3)),
        "has 2 of its 3 bytes");
  }

  @Test
  void orbaxDataIsFoundThroughItsTree() {
    byte[] leaf = Samples.ocdbtLeaf("d/data", 4);
    Bucket bucket =
        new Bucket()
            .put("1/commit_success.txt", "")
            .put("1/items/manifest.ocdbt", Samples.ocdbtManifest("d/leaf", leaf.length))
            .put("1/items/d/leaf", leaf);
    assertRefused(bucket, "items/d/data is missing");
    assertRefused(bucket.put("1/items/d/data", "123"), "items/d/data is cut short");
    assertThat(bucket.put("1/items/d/data", "1234").scan().resume()).isNotNull();
  }

  @Test
  void orbaxsRecordsOfShardingMustBeWhole() {
    for (String name : List.of("1/items/_sharding", "1/items/array_metadatas/process_0")) {
      Bucket bucket = new Bucket().putWhole("1/", "commit_success.txt", "items/manifest.ocdbt");
      assertThat(bucket.put(name, "{}").scan().resume()).isNotNull();
      assertRefused(bucket.put(name, "{\"a"), "is not whole JSON");
    }
  }

  @Test
  void savesOfTheWeightsAloneArePassedOverForAFullOne() {
    byte[] weights = Samples.torch(1, 1, Map.of());
    Bucket bucket = new Bucket().put("model_2.pt", weights).put("model_3.pt", weights);
    assertThat(bucket.scan().resume().step()).isEqualTo(3);
    assertThat(bucket.putWhole("", "ckpt_1.pt").scan().resume().step()).isEqualTo(1);
  }

  @Test
  void filesOfOneStepMakeOneSave() {
    Bucket bucket = new Bucket().putWhole("", "optimizer_1.pt", "weights_1.pt", "weights_2.pt");
    ScanResult found = bucket.scan();
    assertThat(found.resume().path()).isEqualTo("weights_1.pt");
    assertThat(found.restore()).hasSize(2);
  }

  @Test
  void lightningsLastIsTakenWhenItIsAheadAndStandsForTheChoiceWhenTorn() {
    Bucket bucket =
        new Bucket()
            .putWhole("", "epoch=0-step=10.ckpt")
            .put(
                "last.ckpt", Samples.torch(1, 1, Map.of("global_step", 50, "optimizer_states", 1)));
    assertThat(bucket.scan().resume().step()).isEqualTo(50);
    ScanResult found = bucket.put("last.ckpt", "PK").scan();
    assertThat(found.rejected()).extracting(Rejection::uri).containsExactly("gs://b/run/last.ckpt");
    assertThat(found.restore())
        .extracting(Artifact::path)
        .containsExactly("epoch=0-step=10.ckpt", "last.ckpt");
    assertThat(found.restore())
        .extracting(Artifact::uri)
        .containsOnly(Bucket.ROOT.resolve("epoch=0-step=10.ckpt"));
  }

  @Test
  void aFirstSaveWithNoMarkerNeedsThePointer() {
    Bucket bucket = new Bucket().putWhole("global_step5/", "mp_rank_00_model_states.pt");
    assertRefused(bucket, "latest does not name it");
    assertThat(bucket.put("latest", "global_step5").scan().resume()).isNotNull();
  }

  @Test
  void aStepThatIsSavedAgainIsTornUntilItsMarkerIsToo() {
    Bucket bucket = huggingFace();
    bucket.now = bucket.now.plusSeconds(600);
    ScanResult found = bucket.putWhole("checkpoint-100/", "model.safetensors").scan();
    assertThat(found.resume().step()).isEqualTo(90);
    assertThat(found.rejected().get(0).why()).contains("different saves");
    assertThat(found.frameworkPick()).isEqualTo("gs://b/run/checkpoint-100");
  }

  @Test
  void theTrainersOwnTimesShowAMixAtOnceButAllowForTwoMachinesClocks() {
    Bucket bucket = new Bucket();
    BiConsumer<String, String> put =
        (name, seconds) ->
            bucket.write(
                Bucket.ROOT.resolve("ckpt-1" + name),
                Samples.whole(name),
                Map.of("gcsfuse_mtime", "2026-01-01T00:00:" + seconds + "Z"),
                ObjectStore.ANY);
    put.accept(".index", "10");
    put.accept(".data-00000-of-00001", "10.005");
    assertThat(bucket.scan().resume()).isNotNull();
    put.accept(".data-00000-of-00001", "12");
    assertRefused(bucket, "different saves");
  }

  @Test
  void filesThatAreOverwrittenInPlaceAreRefusedOnceTheWeightsAreNewerThanTheOptimizer() {
    Bucket bucket = new Bucket().putWhole("checkpoint/", "model.pt", "optimizer.pt");
    assertThat(bucket.scan().resume().path()).isEqualTo("checkpoint");
    bucket.now = bucket.now.plusSeconds(600);
    assertRefused(bucket.putWhole("checkpoint/", "model.pt"), "in place");
  }

  @Test
  void marianFallsBackToANumberedSaveUnderTheModelsName() {
    Bucket bucket = new Bucket().put("vocab.spm", "v");
    for (String model : List.of("model.iter5.npz", "model.npz")) {
      bucket
          .putWhole("", model)
          .put(model + ".progress.yml", "batches: 5\n")
          .putWhole(model, ".optimizer.npz");
    }
    ScanResult found = bucket.putWhole("", "model.npz").scan();
    assertThat(found.resume().uri()).endsWith("model.iter5.npz");
    assertThat(found.restore())
        .extracting(Artifact::path)
        .containsExactlyInAnyOrder(
            "model.npz", "model.npz.progress.yml", "model.npz.optimizer.npz", "vocab.spm");
  }

  @Test
  void aFolderWithFilesNeverGivesNothingWithoutAWord() {
    assertRefused(new Bucket().put("step-5/weights.dat", "w"), "checkpoints.layout: custom");
    Bucket bucket = new Bucket().putWhole("", "logs/2026/events", "data/shard_1.pt");
    assertRefused(
        bucket, "none of its files (data/shard_1.pt, logs/2026/events) looks like a save");
    assertRefused(bucket.putWhole("", "model.safetensors"), "nothing shows that training goes on");
  }

  private static Bucket huggingFace() {
    Bucket bucket = new Bucket();
    bucket.saveHuggingFace(90, "");
    bucket.saveHuggingFace(100, "");
    return bucket;
  }

  private static void assertRefused(Bucket bucket, String why) {
    ScanResult found = bucket.scan();
    assertThat(found.resume()).isNull();
    assertThat(found.rejected())
        .singleElement()
        .extracting(Rejection::why)
        .asString()
        .contains(why);
  }
}
