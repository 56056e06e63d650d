package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.Samples;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Position;
import dev.respot.task.CheckpointSpec;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the scan makes of the hook's word. HookIT has the real frameworks give it. */
class HookSavesTest {
  private static final CheckpointSpec SPEC = CheckpointSpec.DEFAULT.withUri(Bucket.ROOT);

  private final Bucket bucket = new Bucket();
  private final List<HookSaves.Save> saves = new ArrayList<>();

  private void save(String path, String trainer, boolean isExtra) {
    later().putWhole("", path);
    saves.add(new HookSaves.Save(path, trainer, isExtra));
  }

  private void saveHuggingFace(int step, boolean isExtra) {
    later().saveHuggingFace(step, "");
    saves.add(new HookSaves.Save("checkpoint-" + step, "a", isExtra));
  }

  private Bucket later() {
    bucket.now = bucket.now.plusSeconds(60);
    return bucket;
  }

  private ScanResult scan(CheckpointSpec spec, boolean isTraining) throws IOException {
    later().recordState(path -> true, new HookSaves(List.of("."), saves, isTraining));
    return CheckpointScan.beforeAttempt(bucket, spec, Choice.NEWEST);
  }

  private static List<String> restored(ScanResult found) {
    return found.folder().stream()
        .filter(entry -> entry.role() != Role.LEFT_OUT)
        .map(FolderEntry::path)
        .toList();
  }

  @Test
  void aSeriesHigherUpDoesNotHideTheHooksSaves() throws IOException {
    save("logs/version_0/checkpoints/respot-a-step=7.ckpt", "a", true);
    later().putWhole("", "epoch_100.pt", "epoch_200.pt");

    assertThat(scan(SPEC, true).resume().path()).endsWith("step=7.ckpt");
  }

  @Test
  void aLoopThatSavesAfterTheTrainerHasFinishedTakesOver() throws IOException {
    save("logs/version_0/checkpoints/respot-a-step=7.ckpt", "a", true);
    later().putWhole("", "epoch_100.pt", "epoch_200.pt");

    assertThat(scan(SPEC, false).resume().path()).isEqualTo("epoch_200.pt");
  }

  @Test
  void oneExportAfterTheTrainerDoesNot() throws IOException {
    save("logs/version_0/checkpoints/respot-a-step=7.ckpt", "a", true);
    later().putWhole("", "epoch_100.pt");

    assertThat(scan(SPEC, false).resume().path()).endsWith("step=7.ckpt");
  }

  @Test
  void theLatestTrainersSaveIsChosenAndIsProgressThoughItsStepIsLower() throws IOException {
    save("saves/step=900.ckpt", "a", false);
    save("saves/step=10.ckpt", "b", false);
    ScanResult found = scan(SPEC, true);
    ResumePoint first =
        found
            .resume()
            .withStep(900L)
            .withId("first")
            .withTrainer("a")
            .withPosition(new Position(900L, null, Instant.EPOCH));

    assertThat(found.resume().path()).isEqualTo("saves/step=10.ckpt");
    assertThat(found.resume().isAheadOf(first)).isTrue();
    assertThat(restored(found)).contains("saves/step=900.ckpt");
  }

  @Test
  void itsWordProvesASaveThatShowsNoOptimizer() throws IOException {
    later().put("saves/respot-a-step=5.npz", Samples.torch(1, 1, Map.of()));
    saves.add(new HookSaves.Save("saves/respot-a-step=5.npz", "a", true));

    assertThat(scan(SPEC, true).resume().guessed()).isFalse();
  }

  @Test
  void anExtraSaveDoesNotCountTowardsKeep() throws IOException {
    saveHuggingFace(10, false);
    saveHuggingFace(20, false);
    saveHuggingFace(23, true);

    assertThat(restored(scan(SPEC.withKeep(1), true)))
        .map(Tree::folderOf)
        .containsOnly("checkpoint-20/", "checkpoint-23/");
  }

  @Test
  void weightsThatTheScriptSavedAloneBeforeItComeBack() throws IOException {
    later()
        .putWhole("checkpoint-10/", "model.safetensors")
        .put("checkpoint-10/trainer_state.json", "{\"global_step\": 10}");
    saveHuggingFace(13, true);

    assertThat(restored(scan(SPEC, true))).contains("checkpoint-10/model.safetensors");
  }

  @Test
  void itsNotesComeBackAndAreNeitherResultsNorDownloaded() throws IOException {
    later().put(HookSaves.NOTES + "a/5.0.json", "{}");
    saveHuggingFace(5, true);
    ScanResult found = scan(SPEC, true);

    assertThat(restored(found)).contains(HookSaves.NOTES + "a/5.0.json");
    assertThat(found.results().files()).isZero();
    assertThat(found.files().files()).isNotEmpty().noneMatch(file -> file.path().startsWith("."));
  }
}
