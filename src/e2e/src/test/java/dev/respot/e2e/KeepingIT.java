package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectUri;
import dev.respot.localcloud.LocalCloud;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a task keeps with few settings or none. Exit 75 asks for another attempt. */
class KeepingIT {
  private static final String TASK = "t";
  private static final String AGAIN = "policy.retryExitCodes=75";
  private static final String SAVE =
      """
      python3 -c "
      import pickle, zipfile
      with zipfile.ZipFile('snapshot.pt', 'w') as file:
          file.writestr('archive/data.pkl', pickle.dumps({'optimizer': {}, 'step': 7}, 2))"
      """;

  @TempDir Path folder;
  @AutoClose Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  private void run(TaskState end, String script, String... overrides) {
    rig.submit(rig.shellTask(TASK, script), overrides);
    rig.awaitRest(TASK, end);
  }

  private List<String> downloaded() throws IOException {
    Path target = folder.resolve("download");
    rig.ok("download", TASK, target);
    try (Stream<Path> all = Files.walk(target)) {
      return all.filter(Files::isRegularFile)
          .map(file -> target.relativize(file).toString())
          .filter(path -> !path.startsWith("respot-logs/"))
          .toList();
    }
  }

  private List<ObjectUri> stored() {
    return rig.cloud.buckets().listAll(LocalCloud.DEPLOYMENT.checkpointBucket()).stream()
        .map(it -> it.uri())
        .toList();
  }

  @Test
  void whatAFailedCommandWroteCanBeDownloadedLessCachesAndWhatIsExcluded() throws IOException {
    run(
        TaskState.FAILED,
        "mkdir data __pycache__; echo 1 | tee model data/big __pycache__/m.pyc; exit 3",
        "setup=echo >from-setup",
        "checkpoints.exclude=data");

    assertThat(downloaded()).containsExactly("model");
    assertThat(rig.status(TASK).get("storedBytes").asLong()).isPositive();
  }

  @Test
  void withNoProvenCheckpointItStartsCleanAndSaysSoAndStillLosesNothing() throws IOException {
    String script = "ls; mkdir out; echo >out/$RESPOT_ATTEMPT; [ $RESPOT_ATTEMPT = 2 ] || exit 75";
    String told = rig.ok("submit", rig.shellTask(TASK, "set -e; " + script), "--set", AGAIN).err();
    rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(List.of(told, rig.ok("status", TASK).out()))
        .allSatisfy(text -> assertThat(text).contains("clean folder", "checkpoints.localDir"));
    assertThat(downloaded()).containsExactlyInAnyOrder("out/1", "out/2");
  }

  @Test
  void withOneTheWholeDirectoryComesBackWithItsLinksAndModes() {
    run(
        TaskState.SUCCEEDED,
        "if [ -e snapshot.pt ]; then ./go \"$@\"; exit; fi\n"
            + SAVE
            + "echo 'echo given $1' >script; chmod +x script; ln -s script go; exit 75",
        AGAIN,
        "resume.args=['{checkpoint}']");

    assertThat(rig.ok("logs", TASK).out()).containsPattern("given /.*/snapshot.pt");
  }

  @Test
  void aSuccessWithOutputsKeepsOnlyThose() throws IOException {
    run(TaskState.SUCCEEDED, "echo 123 | tee result scratch; sleep 2", "outputs=result");

    assertThat(downloaded()).containsExactly("result");
    assertThat(stored()).isEmpty();
    assertThat(rig.status(TASK).get("storedBytes").asLong()).isEqualTo(4);
  }

  @Test
  void soDoesOneThatFollowsAFailure() throws IOException {
    run(
        TaskState.SUCCEEDED,
        "echo | tee out/model result scratch; [ $RESPOT_ATTEMPT = 2 ] || exit 75",
        AGAIN,
        "checkpoints.localDir=out",
        "outputs=result");

    assertThat(downloaded()).containsExactlyInAnyOrder("model", "result");
  }

  @Test
  void besideANamedFolderTheRestIsKeptApart() throws IOException {
    run(TaskState.SUCCEEDED, "echo 1 >out/model; echo 2 >model", "checkpoints.localDir=out");

    assertThat(downloaded()).containsExactlyInAnyOrder("model", "respot-workdir/model");
  }

  @Test
  void aFileWhosePlaceIsTakenGetsAnother() throws IOException {
    run(
        TaskState.SUCCEEDED,
        "if [ $RESPOT_ATTEMPT = 1 ]; then mkdir a; echo 1 >a/b; exit 75; fi; echo 2 >a",
        AGAIN);

    assertThat(downloaded()).containsExactlyInAnyOrder("a", "respot-others/a/b");
  }

  @Test
  void checkpointsFalseKeepsNothing() {
    run(TaskState.SUCCEEDED, "echo >model", "checkpoints=false");

    assertThat(stored()).isEmpty();
  }

  @Test
  void newResultsResetTheBudgetAndCountAsUseful() {
    run(
        TaskState.SUCCEEDED,
        "sleep 1; echo row >part-$RESPOT_ATTEMPT.txt; [ $RESPOT_ATTEMPT = 4 ] || exit 75",
        AGAIN,
        "policy.maxFaults=1",
        "checkpoints.localDir=.");

    assertThat(rig.status(TASK).at("/attempts/1/timeline/usefulSeconds").asDouble()).isPositive();
  }

  @Test
  void whatACommandWritesWheneverItStartsDoesNot() {
    run(
        TaskState.FAILED,
        "d=run-$(date +%F_%H%M%S%N); mkdir $d; echo | tee $d/notes.txt $RESPOT_ATTEMPT.log; exit 75",
        AGAIN,
        "policy.maxFaults=1",
        "checkpoints.localDir=.");

    assertThat(rig.record(TASK).attempts()).isEqualTo(2);
  }

  @Test
  void noTextFileCarriesASecretToABucket() throws IOException {
    rig.secret("token", "hf_0123456789");
    run(
        TaskState.FAILED,
        "echo is $TOKEN | tee out/train.log result rest.txt",
        "secrets.TOKEN=token",
        "checkpoints.localDir=out",
        "outputs=[result, absent]");

    assertThat(downloaded()).hasSize(3);
    assertThat(rig.cloud.buckets().listAll(LocalCloud.DEPLOYMENT.checkpointBucket()))
        .allSatisfy(
            object ->
                assertThat(
                        new String(
                            rig.cloud.buckets().read(object.uri()).orElseThrow().bytes(), UTF_8))
                    .doesNotContain("hf_"));
    assertThat(rig.ok("logs", TASK).out()).contains("'result' holds a secret's value");
  }
}
