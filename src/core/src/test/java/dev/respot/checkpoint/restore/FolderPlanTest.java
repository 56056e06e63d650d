package dev.respot.checkpoint.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.CheckpointSpec.Restore;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How much comes back. ResumingIT and AnyTrainerTest restore what the real agent uploaded. */
class FolderPlanTest {
  private static final long LARGE = FolderPlan.OLDER_SAVES_BYTES * 2 / 5;

  private final Bucket bucket = new Bucket();

  @BeforeEach
  void saveFourTimesAndTearTheFifth() {
    bucket.put("run_id.txt", "abc").putWhole("", "best.pt");
    IntStream.rangeClosed(1, 5).forEach(this::save);
    bucket.put("step_5/optimizer.pt", "").put("latest", "step_5");
  }

  private void save(int step) {
    bucket.putWhole("step_" + step + "/", "model.pt", "optimizer.pt");
    // A film is never probed, so it needs a size and no bytes.
    ObjectUri film = Bucket.ROOT.resolve("step_" + step + "/film.mp4");
    bucket.put(new ObjectInfo(film, LARGE, 1, bucket.now, null, Map.of()), new byte[0]);
  }

  private List<FolderEntry> folder(Restore mode, Choice choice) {
    return CheckpointScan.beforeAttempt(
            bucket, Bucket.AUTO.withLocalDir("out").withRestore(mode), choice)
        .folder();
  }

  private List<String> restored(Restore mode, Choice choice) {
    return folder(mode, choice).stream()
        .filter(entry -> entry.role() != Role.LEFT_OUT)
        .map(entry -> entry.path().replaceFirst("/.*", ""))
        .distinct()
        .toList();
  }

  @Test
  void olderSavesComeBackNewestFirstWithinTheBudget() {
    assertThat(restored(Restore.AUTO, Choice.NEWEST))
        .containsExactlyInAnyOrder("step_4", "step_3", "step_2", "best.pt", "run_id.txt", "latest");
  }

  @Test
  void thoseThatTheTrainerHasYetToRotateOutComeBackBeyondIt() throws IOException {
    bucket.remove("latest");
    IntStream.rangeClosed(5, 7).forEach(this::save);
    bucket.recordState(path -> !path.startsWith("step_2/"));

    assertThat(restored(Restore.AUTO, Choice.NEWEST))
        .contains("step_7", "step_6", "step_5", "step_4", "step_3")
        .doesNotContain("step_2", "step_1");
  }

  @Test
  void savesBeyondKeepAreNotPromisedSinceTheyMayGoAtAnyMoment() {
    CheckpointSpec spec = Bucket.AUTO.withLocalDir("out").withKeep(2).withRestore(Restore.ALL);

    assertThat(CheckpointScan.beforeAttempt(bucket, spec, Choice.NEWEST).folder())
        .map(entry -> entry.path().replaceFirst("/.*", ""))
        .contains("step_4", "step_3")
        .doesNotContain("step_2", "step_1");
  }

  @Test
  void allBringsEveryWholeSave() {
    assertThat(restored(Restore.ALL, Choice.NEWEST)).contains("step_1").doesNotContain("step_5");
  }

  @Test
  void chosenBringsOnlyTheChoice() {
    assertThat(restored(Restore.CHOSEN, Choice.NEWEST)).containsExactly("step_4");
  }

  @Test
  void afterAStepBackNewerSavesStayAwayAndThePointerNamesTheChoice() {
    Choice back = Choice.NEWEST.asking(2L);
    assertThat(restored(Restore.ALL, back))
        .contains("step_1", "step_2")
        .doesNotContain("step_3", "step_4");
    assertThat(folder(Restore.ALL, back))
        .filteredOn(entry -> entry.path().equals("latest"))
        .extracting(FolderEntry::text)
        .containsExactly("step_2");
  }
}
