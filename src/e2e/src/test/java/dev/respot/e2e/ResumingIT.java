package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cloud.ObjectUri;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What docs/resuming.md promises, with the real agent and trainers that respot has never met. */
class ResumingIT {
  private static final String TASK = "t";

  /** Scripts may use these. `save` writes as torch.save does; exit 75 asks for another attempt. */
  private static final String PRELUDE =
      """
      import os, pathlib, pickle, shutil, sys, time, zipfile
      attempt = int(os.environ["RESPOT_ATTEMPT"])
      pathlib.Path("out").mkdir(exist_ok=True)
      os.chdir("out")
      def write(name, text, mode="w"):
          pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
          with open(name, mode) as file:
              file.write(text)
      def read(name):
          return pathlib.Path(name).read_text()
      def save(name, step):
          pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
          with zipfile.ZipFile(name, "w") as file:
              file.writestr("archive/data.pkl", pickle.dumps({"optimizer": {}, "step": step}, 2))
              file.writestr("archive/version", "3")
      def load(name):
          return pickle.loads(zipfile.ZipFile(name).read("archive/data.pkl"))["step"]
      print(f"attempt {attempt} found", *sorted(map(str, pathlib.Path().rglob("*"))), end=".\\n")
      """;

  /** Saves step 5 and dies. From then on it loads a checkpoint only if it is told which. */
  private static final String NEEDS_ITS_FLAG =
      """
      if attempt == 1:
          save("ckpt_5.pt", 5)
          sys.exit(75)
      step = load(os.path.basename(sys.argv[1])) if sys.argv[1:] else 0
      save(f"ckpt_{step + 1}.pt", step + 1)
      time.sleep(0 if step else 600)
      """;

  @TempDir Path folder;
  @AutoClose Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  private Path task(String script) {
    rig.write("train.py", PRELUDE + script);
    return rig.write(
        "task.yaml",
        """
        name: t
        workdir: .
        command: [python3, train.py]
        vm: {machineType: e2-small}
        zones: [us-central1-a, us-central1-b]
        checkpoints: {uri: "gs://runs/t", localDir: out}
        policy: {retryExitCodes: 75}
        """);
  }

  private void runToSuccess(String script, String... overrides) {
    rig.submit(task(script), overrides);
    rig.awaitRest(TASK, TaskState.SUCCEEDED);
  }

  private String log(int attempt) {
    return rig.ok("logs", TASK, "--attempt", attempt).out();
  }

  private Path download() {
    Path target = folder.resolve("download");
    rig.ok("download", TASK, target);
    return target;
  }

  private static List<String> files(Path root) throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(Files::isRegularFile)
          .map(file -> root.relativize(file).toString())
          .filter(path -> !path.startsWith("respot-logs/"))
          .toList();
    }
  }

  @Test
  void theFolderComesBackLessWhatWasTornOrDeleted() throws IOException {
    runToSuccess(
        """
        if attempt == 1:
            write("run_id", "abc")
            for step in (1, 2, 3):
                save(f"net_{step}.pth", step)
                write("last_checkpoint", f"net_{step}.pth")
                write("history.csv", f"{step}\\n", "a")
                if step == 2:
                    shutil.copy("net_2.pth", "best.pth")
            os.remove("net_1.pth")
            os.symlink("net_3.pth", "latest.pth")
            write("net_4.pth", "PK")
            sys.exit(75)
        print("run", read("run_id"), "step", load(read("last_checkpoint")), os.readlink("latest.pth"))
        write("history.csv", "4\\n", "a")
        """);

    assertThat(log(2))
        .contains(
            "found best.pth history.csv last_checkpoint latest.pth net_2.pth net_3.pth run_id.",
            "run abc step 3 net_3.pth");
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "CONFIRMED");
    Path fetched = download();
    assertThat(fetched.resolve("history.csv")).content(UTF_8).isEqualTo("1\n2\n3\n4\n");
    assertThat(files(fetched)).contains("net_3.pth").doesNotContain("net_1.pth", "net_4.pth");
  }

  @Test
  void anUnknownFormatComesBackAndIsCalledUnchecked() {
    runToSuccess(
        """
        if attempt == 1:
            write("state.blob", "step 2")
            sys.exit(75)
        print("it is at", read("state.blob"))
        """);

    assertThat(log(2)).contains("it is at step 2");
    assertThat(rig.attempts(TASK, "resumedUnchecked")).containsExactly("false", "true");
    assertThat(rig.ok("status", TASK).out()).contains("not checked");
  }

  @Test
  void aTrainerThatStartsOverIsPausedAndGoesOnOnceItHasItsFlag() throws IOException {
    Path task = task(NEEDS_ITS_FLAG);
    rig.submit(task, "checkpoints.keep=1");
    assertThat(rig.awaitRest(TASK, TaskState.PAUSED).note())
        .contains("was given step 5, never read it", "resume.args");
    assertThat(files(download())).containsExactlyInAnyOrder("ckpt_1.pt", "ckpt_5.pt");

    rig.ok("resume", "-f", task, "--set=resume.args={checkpoint}");
    rig.awaitRest(TASK, TaskState.SUCCEEDED);
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "IGNORED", "CONFIRMED");
    assertThat(log(3)).contains("found ckpt_5.pt.");
  }

  @Test
  void soIsOneThatOverwritesACheckpointWhichItNeverRead() {
    rig.submit(task("save('last.pt', 5)\nsys.exit(75) if attempt == 1 else time.sleep(600)"));
    assertThat(rig.awaitRest(TASK, TaskState.PAUSED).note())
        .contains("never read it", "respot resume " + TASK + " -f FILE");
  }

  @Test
  void filesThatAreOnlyNamedLikeSavesPauseNothingButStatusSaysThatTheyWentUnread() {
    runToSuccess(
        """
        write("checkpoint.blob", f"no step in here, {attempt}")
        write("fit_0005.wts", "five")
        write("fit_0010.wts", "ten")
        sys.exit(75 if attempt == 1 else 0)
        """);
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "UNCONFIRMED");
    assertThat(rig.ok("status", TASK).out()).contains("Nothing showed that attempt 2 used");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ckpt_bs{size}.pt", "size_{size}/ckpt.pt"})
  void aSweepThatSkipsTheModelsWhichItHasIsNotPaused(String name) {
    runToSuccess(
        """
        for size in (16, 32, 128)[: attempt + 1]:
            if not os.path.exists(f"%1$s"):
                save(f"%1$s", 100)
        sys.exit(75 if attempt == 1 else 0)
        """
            .formatted(name));
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "UNCONFIRMED");
  }

  @Test
  void filesOfSetupThatTheCommandHasMovedStayMoved() {
    runToSuccess(
        """
        name = min(os.listdir("todo"))
        os.renames(f"todo/{name}", f"done/{name}")
        sys.exit(75 if attempt < 3 else 0)
        """,
        "setup=mkdir -p out/todo; touch out/todo/a out/todo/b out/todo/c");
    assertThat(log(3)).contains("found done done/a done/b todo todo/c.").doesNotContain("left out");
  }

  @Test
  void aJobMayRedoItsLastPiece() {
    runToSuccess(
        """
        if attempt == 1:
            write("piece_1.wts", "one")
        write("piece_2.wts", f"two, from {attempt}")
        sys.exit(75 if attempt == 1 else 0)
        """);
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "UNCONFIRMED");
  }

  @Test
  void aTaskMayOptOutOfThePause() {
    rig.submit(task(NEEDS_ITS_FLAG), "resume.check=false");
    rig.awaitRunning(TASK, 2);
    rig.awaitThat(() -> rig.attempts(TASK, "resumeCheck").contains("IGNORED"));

    assertThat(rig.record(TASK).wantsToRun()).isTrue();
  }

  @Test
  void outputsThatComeInAnyOrderAreNoEvidenceEitherWay() {
    runToSuccess(
        """
        with zipfile.ZipFile(f"batch_{9 if attempt == 1 else 1}.pt", "w") as file:
            file.writestr("archive/data.pkl", pickle.dumps({"x": 1}, 2))
        sys.exit(75 if attempt == 1 else 0)
        """);
    assertThat(rig.attempts(TASK, "resumeCheck")).containsExactly("null", "UNCONFIRMED");
    assertThat(rig.ok("status", TASK).out()).contains("Nothing showed that attempt 2 used");
  }

  @Test
  void aUsedFolderIsAnnouncedAndAFreshStartDeletesNothing() {
    String script =
        """
        if not os.listdir():
            save(f"ckpt_{os.environ['STEPS']}.pt", int(os.environ["STEPS"]))
        """;
    runToSuccess(script, "env.STEPS=10");

    Rig.Result again = rig.ok("submit", task(script), "--set=env.STEPS=3");
    assertThat(again.err()).contains("will go on from step 10", "a different env.STEPS", "--fresh");
    rig.awaitRest(TASK, TaskState.SUCCEEDED);

    rig.ok("submit", task(script), "--fresh", "--set=env.STEPS=3", "--set=checkpoints.keep=1");
    rig.awaitRest(TASK, TaskState.SUCCEEDED);
    assertThat(log(1)).contains("attempt 1 found.");
    assertThat(rig.cloud.buckets().stat(ObjectUri.parse("gs://runs/t/ckpt_10.pt"))).isPresent();
    // A later task keeps to the new run, too.
    assertThat(rig.ok("submit", task(script)).err()).contains("will go on from step 3");
  }

  @Test
  void resumeFreshStartsAFailedTaskAnewAndItCanGoBack() {
    Path task = task("save(f'ckpt_{6 - attempt}.pt', 6 - attempt)\nsys.exit(3)");
    rig.submit(task);
    rig.awaitRest(TASK, TaskState.FAILED);
    rig.ok("resume", TASK, "--fresh");
    rig.awaitRest(TASK, TaskState.FAILED);
    rig.ok("resume", TASK, "--from-step=5", "--set=resume.check=false", "-f", task);
    rig.awaitRest(TASK, TaskState.FAILED);

    assertThat(log(2)).contains("attempt 2 found.");
    assertThat(log(3)).contains("attempt 3 found ckpt_5.pt.");
    assertThat(rig.attempts(TASK, "resumedFromStep")).containsExactly("null", "null", "5");
  }

  @Test
  void membersThatWriteOneNameEachKeepTheirOwn() {
    runToSuccess(
        """
        rank = os.environ["RANK"]
        if attempt == 1:
            save(f"step_1/state_rank{rank}.pt", 1)
            write("step_1/rng", "of " + rank)
            write(f"{os.environ['GATE']}/{rank}", "saved")
            while len(os.listdir(os.environ["GATE"])) < 2:
                time.sleep(0.05)
            sys.exit(75)
        print("rank", rank, "has the rng", read("step_1/rng"))
        write("predictions.txt", rank)
        """,
        "vm.count=2",
        "env.GATE=" + folder.resolve("gate"));

    assertThat(rig.ok("logs", TASK, "--worker", 0).out()).contains("rank 0 has the rng of 0");
    assertThat(rig.ok("logs", TASK, "--worker", 1).out()).contains("rank 1 has the rng of 1");
    Path fetched = download();
    assertThat(fetched.resolve("predictions.txt")).hasContent("0");
    assertThat(fetched.resolve("respot-workers/1/predictions.txt")).hasContent("1");
  }

  @Test
  void aFileThatItsOwnerEditsInTheBucketIsRestored() {
    rig.submit(
        task(
            """
            if attempt == 1:
                save("step_2/model.pt", 2)
                write("step_2/rate", "high")
                sys.exit(3)
            print("the rate is", read("step_2/rate"))
            """));
    rig.awaitRest(TASK, TaskState.FAILED);
    rig.put("gs://runs/t/step_2/rate", "low");
    rig.ok("resume", TASK);
    rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(log(2)).contains("the rate is low");
  }

  @Test
  void temporaryFilesLeaveTheDownloadAndTheBucket() throws IOException {
    Path gate = folder.resolve("gate");
    ObjectUri temporary = ObjectUri.parse("gs://runs/t/scratch.txt");
    rig.submit(
        task(
            """
            save("tmp-step-1/model.pt", 1)
            write("scratch.txt", "x")
            while not os.path.exists(os.environ["GATE"]):
                time.sleep(0.05)
            os.rename("tmp-step-1", "step-1")
            os.remove("scratch.txt")
            """),
        "env.GATE=" + gate);
    rig.awaitThat(() -> rig.cloud.buckets().stat(temporary).isPresent());
    Files.createFile(gate);
    rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(files(download())).containsExactly("step-1/model.pt");
    rig.awaitThat(() -> rig.cloud.buckets().stat(temporary).isEmpty());
  }

  @Test
  void downloadFetchesMoreThanAManifestLists() throws IOException {
    for (int i = 0; i < CheckpointScan.MAX_ARTIFACTS + 10; i++) {
      rig.put("gs://runs/t/shards/part-" + i + ".txt", "x");
    }
    runToSuccess("", "checkpoints.localDir=");

    assertThat(files(download())).hasSize(CheckpointScan.MAX_ARTIFACTS + 10);
  }

  @Test
  void aSetupThatHangsIsAStallAndTheTaskGoesOn() {
    runToSuccess("", "setup=test $RESPOT_ATTEMPT != 1 || sleep 600", "policy.noCheckpointFor=4s");
    assertThat(rig.attempts(TASK, "reason")).containsExactly("STALLED", "SUCCEEDED");
  }
}
