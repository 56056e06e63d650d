package dev.respot.checkpoint.scan;

import static dev.respot.checkpoint.Samples.holding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.ObjectStore;
import dev.respot.task.CheckpointSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What lies beside a task's checkpoints, other runs and stray files, is not taken for them. */
class NeighboursTest {
  private static final Map<String, String> STAMP =
      Map.of(
          "respot-writer",
          "1-0-1-1",
          "respot-round",
          "1",
          "respot-up-to",
          "9",
          "respot-mtime",
          "1");

  private final Bucket bucket = new Bucket();

  private void prune() {
    bucket.prune(Bucket.AUTO.withKeep(1), Choice.NEWEST);
  }

  private ScanResult named(String path) {
    return CheckpointScan.ofRunOrCheckpoint(bucket, CheckpointSpec.at(Bucket.ROOT.resolve(path)));
  }

  @Test
  void anotherTasksFolderIsNotReadListedOrPruned() {
    bucket.putWhole("a1/", ".respot/sent/x", "ckpt_1.pt", "ckpt_2.pt", "optimizer.pt");
    bucket.putWhole("b/", ".respot/sent/x", "deeper/ckpt_1.pt", "deeper/ckpt_2.pt");
    assertThat(bucket.scan()).isEqualTo(ScanResult.NONE);
    assertThat(
            Inventory.of(bucket, Bucket.AUTO, Choice.NEWEST, CheckpointScan.MAX_ARTIFACTS).files())
        .isEmpty();
    bucket.putWhole("a2/", "model.pt", "optimizer.pt").putWhole("a3/", "model.pt", "optimizer.pt");
    prune();
    assertThat(bucket.deleted).containsExactlyInAnyOrder("a2/model.pt", "a2/optimizer.pt");
    assertThat(named("a1").resume().path()).isEqualTo("ckpt_2.pt");
  }

  @Test
  void severalRunsAreNamedAndNoneIsChosenOrPruned() {
    bucket.putWhole("a1/", "ckpt_1.pt", "ckpt_2.pt").putWhole("a2/", "ckpt_1.pt", "ckpt_3.pt");
    prune();
    assertThat(bucket.deleted).isEmpty();
    assertThat(bucket.scan().resume()).isNull();
    assertThat(bucket.scan().rejected().get(0).why()).contains("2 runs (a1/, a2/)");
  }

  @Test
  void foldersThatTheTasksAgentUploadedAreOneRun() {
    bucket.putWhole("other/", "ckpt_9.pt").put(".respot/sent/x", "");
    for (String path : List.of("monday/ckpt_1.pt", "tuesday/ckpt_2.pt")) {
      bucket.write(Bucket.ROOT.resolve(path), Samples.whole(path), STAMP, ObjectStore.ANY);
    }
    assertThat(bucket.scan().resume().path()).isEqualTo("tuesday/ckpt_2.pt");
    assertThat(bucket.scan().rejected())
        .extracting(Rejection::uri)
        .containsExactly("gs://b/run/other/");
  }

  @Test
  void aFolderOfCopiesIsNotASecondRun() {
    bucket.putWhole("saves/", "ckpt_1.pt", "ckpt_2.pt").putWhole("best/", "ckpt_1.pt");
    assertThat(bucket.scan().resume().path()).isEqualTo("saves/ckpt_2.pt");
  }

  @Test
  void ofStagesAndFoldsInOneFolderTheLastIsResumed() {
    Bucket folds = new Bucket();
    for (String name :
        List.of("fold0_epoch2.pt", "fold0_epoch3.pt", "fold1_epoch1.pt", "fold1_epoch2.pt")) {
      folds.now = folds.now.plusSeconds(3600);
      folds.putWhole("", name);
    }
    for (String name :
        List.of(
            "stage1_step_100.pt", "stage1_step_200.pt", "stage2_step_10.pt", "stage2_step_20.pt")) {
      bucket.now = bucket.now.plusSeconds(3600);
      bucket.putWhole("", name);
    }
    assertThat(folds.scan().resume().path()).isEqualTo("fold1_epoch2.pt");
    assertThat(bucket.scan().resume().path()).isEqualTo("stage2_step_20.pt");
  }

  @Test
  void aJobsNumberedResultsDoNotHideTheCheckpointsBelowThem() {
    bucket.putWhole("", "frame_1.pt", "frame_2.pt").putWhole("out/", "ckpt_1.pt", "ckpt_2.pt");
    assertThat(bucket.scan().resume().path()).isEqualTo("out/ckpt_2.pt");
  }

  @Test
  void lightningsVersionsAreOneRunForKeepToo() {
    bucket.putWhole("version_0/checkpoints/", "step=1.ckpt", "step=2.ckpt");
    bucket.putWhole("version_1/checkpoints/", "step=3.ckpt", "step=4.ckpt");
    prune();
    assertThat(bucket.scan().resume().step()).isEqualTo(4);
    assertThat(bucket.deleted)
        .containsExactly(
            "version_1/checkpoints/step=3.ckpt",
            "version_0/checkpoints/step=2.ckpt",
            "version_0/checkpoints/step=1.ckpt");
  }

  @Test
  void butAVersionThatReachedTheSameStepIsAnotherFold() {
    bucket.putWhole("version_0/checkpoints/", "step=9.ckpt");
    bucket.putWhole("version_1/checkpoints/", "step=9.ckpt");
    prune();
    assertThat(bucket.deleted).isEmpty();
  }

  @Test
  void aStrayFileDoesNotOutrankASeriesWithOrWithoutStepsInside() {
    for (String stray :
        List.of(
            "best_acc_9312.pt",
            "model_seed_1234.pt",
            "ckpt_best_2024.pt",
            "export_2024.pt",
            "checkpoint_2024.pt",
            "ckpt_1000_best.pt",
            "ckpt_seed_1234.pt")) {
      for (List<Integer> steps : List.of(List.of(1000), List.of(900, 1000))) {
        Bucket inside = new Bucket();
        Bucket plain = new Bucket();
        for (int step : steps) {
          inside.put("ckpt_" + step + ".pt", holding("step", step));
          plain.putWhole("", "ckpt_" + step + ".pt");
        }
        assertThat(inside.put(stray, holding("step", 900)).scan().resume().path())
            .as(stray)
            .isEqualTo("ckpt_1000.pt");
        if (steps.size() > 1) {
          assertThat(plain.putWhole("", stray).scan().resume().path())
              .as(stray)
              .isEqualTo("ckpt_1000.pt");
        }
      }
    }
  }

  @Test
  void strayFoldersAndPrefixesAreReportedAndNeverPruned() {
    for (String folder : List.of("best_5/", "step-10/", "step-20/", "export_2024/")) {
      bucket.putWhole(folder, "__0_0.distcp", ".metadata");
    }
    prune();
    assertThat(bucket.deleted).hasSize(2).allMatch(path -> path.startsWith("step-10/"));
    assertThat(bucket.scan().resume().step()).isEqualTo(20);
    assertThat(bucket.scan().rejected().get(0).why()).contains("not of the series of step-20");
    Bucket tensorFlow = new Bucket();
    for (String prefix : List.of("ckpt-1", "ckpt-2", "best-9312")) {
      tensorFlow.putWhole(prefix, ".data-00000-of-00001", ".index");
    }
    assertThat(tensorFlow.scan().resume().step()).isEqualTo(2);
  }

  @Test
  void aLoneFileDoesNotHideTheCheckpointsBelowIt() {
    bucket.putWhole("", "stats_2024.pt", "out/step=5.ckpt");
    assertThat(bucket.scan().resume().step()).isEqualTo(5);
  }

  @Test
  void theStepInsideDecides() {
    bucket.put("ckpt_900.pt", holding("step", 900)).put("ckpt_1000.pt", holding("step", 1000));
    assertThat(bucket.put("ckpt_1100.pt", holding("step", 900)).scan().resume().step())
        .isEqualTo(1000);
    assertThat(bucket.put("interrupted_1050.pt", holding("step", 1050)).scan().resume().step())
        .isEqualTo(1050);
  }

  @Test
  void aStaleLastFileDoesNotOutrankNamesThatCountEpochs() {
    bucket.put("epoch_1.pt", holding("step", 500)).put("epoch_2.pt", holding("step", 1000));
    assertThat(bucket.put("last.pt", holding("step", 700)).scan().resume().path())
        .isEqualTo("epoch_2.pt");
    assertThat(bucket.put("last.pt", holding("step", 1200)).scan().resume().path())
        .isEqualTo("last.pt");
  }

  @Test
  void epochFilesThatWereCopiedInAnyOrderGiveTheirNewest() {
    for (int epoch = 20; epoch > 0; epoch--) {
      bucket.put("epoch=" + epoch + ".ckpt", holding("step", epoch * 10));
    }
    assertThat(bucket.scan().resume().step()).isEqualTo(200);
  }

  @Test
  void oneCheckpointMayBeNamedAndARunThatIsNamedLikeOneIsStillARun() {
    bucket.saveHuggingFace(1, "");
    bucket.saveHuggingFace(2, "");
    assertThat(named("checkpoint-1").resume().step()).isEqualTo(1);
    bucket.put("best.pt", holding("step", 7));
    assertThat(named("best.pt").resume().step()).isEqualTo(7);
    bucket.putWhole("ckpt2/", "ckpt_8.pt", "ckpt_9.pt");
    assertThat(named("ckpt2").resume().path()).isEqualTo("ckpt_9.pt");
  }
}
