package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Scripts that know nothing of respot, on the real frameworks, with only a command and a GPU in
 * their tasks. docs/internals/testing.md has the command.
 */
@EnabledIfSystemProperty(named = FrameworksIT.PREFIX, matches = ".+")
class HookIT {
  private static final String TASK = ScriptRun.TASK;
  private static final String TRANSFORMERS = "with_transformers.py ";
  private static final String LIGHTNING = "with_lightning.py ";
  private static final int PREEMPTIONS = 10;

  @TempDir Path folder;
  @AutoClose ScriptRun run;

  private ScriptRun start(String command) throws IOException {
    run = new ScriptRun(folder, System.getProperty(FrameworksIT.PREFIX), command);
    return run;
  }

  @ParameterizedTest
  @CsvSource({
    "torchrun --nproc-per-node 1 with_lightning.py epochs=100 package=pytorch_lightning, 2",
    "torchrun --nproc-per-node 1 with_transformers.py steps=500 saveSteps=70, 2",
    "torchrun --standalone --nproc-per-node 2 with_lightning.py epochs=100, 1",
    "torchrun --standalone --nproc-per-node 2 with_transformers.py steps=500 saveSteps=70, 1",
    "python with_lightning.py epochs=33, 1",
    "python with_transformers.py steps=300 saveSteps=70, 1"
  })
  void tenPreemptionsRepeatNoStepAndChangeNoWeight(String command, int machines) throws Exception {
    int steps = start(command + " workers=1").onMachines(machines).uninterrupted().steps();
    run.submit("millis=50");
    Random random = new Random(command.hashCode());
    for (int step : random.ints(PREEMPTIONS, 0, steps / 2).sorted().toArray()) {
      run.preemptAfter(step, random.nextInt(machines));
    }

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.rig.attempts(TASK, "reason"))
        .filteredOn("PREEMPTED"::equals)
        .hasSize(PREEMPTIONS);
    assertThat(run.rig.attempts(TASK, "resumeCheck").subList(1, PREEMPTIONS + 1))
        .containsOnly("CONFIRMED");
    assertThat(run.downloadedSaves()).isEqualTo(run.uninterruptedSaves());
    assertThat(run.log()).doesNotContain("passed over");
  }

  @ParameterizedTest
  @CsvSource({
    TRANSFORMERS + "steps=20, 9",
    TRANSFORMERS + "steps=20 stream, 8",
    LIGHTNING + "epochs=3 stream saveSteps=5, 9"
  })
  void aPreemptionAtTheVeryEndOfAnEpochChangesNothing(String script, int lastStep)
      throws Exception {
    start("python " + script).submit("slowStep=" + lastStep);
    run.preemptAfter(lastStep, 0);

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.log()).contains("saved step " + lastStep + " ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        TRANSFORMERS + "steps=90",
        TRANSFORMERS + "steps=90 stream",
        TRANSFORMERS + "steps=90 onlyModel saveSteps=10 limit=0",
        TRANSFORMERS + "steps=200 early saves=epoch",
        LIGHTNING + "epochs=10 monitor=train",
        LIGHTNING + "epochs=10 stream saveSteps=5",
        LIGHTNING + "steps=90 workers=1 persistent plain generator",
        LIGHTNING + "epochs=30 devices=2",
        "with_keras.py epochs=7",
        "with_keras.py epochs=7 backend=jax"
      })
  void otherWaysOfTrainingAreTheSameRunToo(String script) throws Exception {
    start("python " + script).submit("millis=50");
    run.preemptAfter(3, 0);
    run.preemptAfter(30, 0);

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.downloadedSaves()).isEqualTo(run.uninterruptedSaves());
  }

  @ParameterizedTest
  @ValueSource(strings = {TRANSFORMERS + "steps=50 saveSteps=20", LIGHTNING + "epochs=6"})
  void eachOfTwoTrainersGoesOnFromItsOwnSave(String script) throws Exception {
    start("python " + script + " trainers=2").submit("millis=50");
    run.preemptAfter(5, 0);
    run.preemptAfter(58, 0);
    run.preemptAfter(75, 0);

    run.assertEndsAsIfUninterrupted(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {TRANSFORMERS + "steps=20", LIGHTNING + "epochs=2"})
  void aNoticeDuringAnEvaluationIsServedAfterIt(String script) throws Exception {
    start("python " + script).submit("evaluationMillis=600");
    run.rig.awaitThat(() -> run.log().matches("(?s).*made step \\d+\\s+evaluating.*"));
    run.rig.ok("preempt", TASK);

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.rig.status(TASK).at("/attempts/0/lastSave/outcome").asText()).isEqualTo("SAVED");
  }

  @ParameterizedTest
  @ValueSource(strings = {TRANSFORMERS + "steps=60", LIGHTNING + "epochs=7"})
  void aScriptsOwnHandlerRunsAndNoHalfTrainedModelIsExported(String script) throws Exception {
    start("python " + script + " handler").submit("millis=50");
    run.preemptAfter(5, 0);

    run.assertEndsAsIfUninterrupted(1);
    assertThat(run.log()).contains("its own handler ran");
  }

  @Test
  void aPauseCostsNoStepAndALostMachineOnlyThoseSinceTheTimer() throws Exception {
    start("python " + LIGHTNING + "epochs=1 rows=1800").submit("millis=50", "checkpoints.every=1s");
    run.awaitSteps(20);
    run.rig.ok("pause", TASK);
    run.rig.awaitRest(TASK, TaskState.PAUSED);
    int paused = run.output().steps();
    run.rig.ok("resume", TASK);
    run.rig.awaitRecord(TASK, record -> record.progress().latestStep().orElse(0L) > paused);
    run.killCommand();
    run.rig.awaitRest(TASK, TaskState.FAILED);
    run.rig.ok("resume", TASK);

    run.assertEndsAsIfUninterrupted(60);
    assertThat(run.rig.attempts(TASK, "resumedFromStep").get(1)).isEqualTo(String.valueOf(paused));
    assertThat(run.downloadedSaves()).noneMatch(name -> name.contains("respot"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "with_lightning.py version=3.0.0 | off, because it knows Lightning 2.0 to 2.x, and this is 3.0.0",
        "with_transformers.py out=../elsewhere | the trainer saves in ../elsewhere, which is not kept"
      })
  void whenInDoubtItSaysSoAndDoesNothing(String script, String line) throws Exception {
    start("python " + script).submit("");

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.log()).containsOnlyOnce("[respot] hook:").contains(line);
  }

  @Test
  void aPreemptionAfterTheLastStepRepeatsNone() throws Exception {
    start(
            "sh -c 'python "
                + TRANSFORMERS
                + "saves=no millis=20 && sleep $((RESPOT_ATTEMPT == 1 ? 60 : 0))'")
        .submit("");
    run.rig.awaitLog(TASK, "exported");
    run.rig.ok("preempt", TASK);
    run.rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(run.output().steps()).isEqualTo(40);
    assertThat(run.output().results())
        .hasSize(2)
        .containsOnly(run.uninterrupted().results().get(0));
    assertThat(run.downloadedSaves()).isEmpty();
  }

  /** TRL's own script, and Lightning's own model and data. */
  @ParameterizedTest
  @ValueSource(strings = {"bash their_trl.sh", "bash their_lightning.sh"})
  void theFrameworksOwnScriptsEndWithTheSameWeights(String command) throws Exception {
    start(command).submit("");
    for (int attempt = 1; attempt <= 3; attempt++) {
      run.rig.awaitRunning(TASK, attempt);
      run.rig.awaitRecord(TASK, record -> record.attempt().savesOnRequest());
      run.rig.ok("preempt", TASK);
    }

    run.assertEndsAsIfUninterrupted(0);
    assertThat(run.rig.attempts(TASK, "resumeCheck").subList(1, 4)).containsOnly("CONFIRMED");
  }

  @Test
  void compiledCodeIsFoundOnTheNextMachine() throws Exception {
    start("python compiles.py").submit("");
    run.rig.awaitLog(TASK, "torch found 0 and JAX found 0");
    run.rig.ok("preempt", TASK);
    run.rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(run.log()).contains("unpacked the compiled code", "torch found 1 and JAX found 1");
  }

  @Test
  void ranksUnderTorchrunKeepTheirLoadersAndMoreThanThirtySeconds() throws Exception {
    start("torchrun --standalone --nproc-per-node 2 slow_handler.py").submit("", "hooks=false");
    run.rig.awaitLog(TASK, "training");
    run.rig.ok("preempt", TASK);
    run.rig.awaitRest(TASK, TaskState.SUCCEEDED);

    assertThat(run.log()).contains("saved, with its loader alive");
  }

  /** Transformers 4 is hooked, and Lightning 1 runs as it would with no hook. */
  @ParameterizedTest
  @EnabledIfSystemProperty(named = "respot.olderFrameworks", matches = ".+")
  @CsvSource({
    "with_transformers.py steps=90, 0",
    "with_lightning.py epochs=10 package=pytorch_lightning, 90"
  })
  void olderMajorVersionsEndRight(String script, int mostRepeated) throws Exception {
    run = new ScriptRun(folder, System.getProperty("respot.olderFrameworks"), "python " + script);
    run.submit("millis=50", "resume.check=false");
    run.preemptAfter(3, 0);
    run.preemptAfter(30, 0);

    run.assertEndsAsIfUninterrupted(mostRepeated);
  }
}
