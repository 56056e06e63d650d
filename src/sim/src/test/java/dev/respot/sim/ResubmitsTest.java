package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command.OnRestart;
import dev.respot.command.Command.Verb;
import dev.respot.command.PipelineDocument;
import dev.respot.command.Receipt;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import dev.respot.view.PipelineView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A pipeline's submit beside work that is under way, and its {@code maxCost}. */
class ResubmitsTest {
  private static final String FILE =
      """
      pipeline: sweep
      matrix: {rate: [a, b]}
      defaults:
        command: [train]
        env: {STEP_SECONDS: 300, STEPS: 2}
        vm: {machineType: e2-small}
        zones: [us-central1-a]
        prices: {us-central1: {spot: 6, onDemand: 9}}
        checkpoints: {uri: "gs://runs/{name}", pattern: "step-{step}", marker: DONE}
      tasks:
        - {name: "try-{rate}", outputs: [result]}
        - {name: best, after: ["try-{rate}"], env: {STEPS: 12}}
        - {name: report, after: [best]}
      """;
  private static final String MORE = "matrix.rate=[a, b, c]";

  @AutoClose final Stage stage = new Stage();

  @BeforeEach
  void allowFreshStarts() {
    Stream.of("try-a", "try-b", "best")
        .forEach(
            task -> stage.world.ledger.askedFor(ObjectUri.parse("gs://runs/" + task + "/"), 0));
  }

  private Receipt ask(Verb verb, OnRestart onRestart, String text, String... overrides) {
    Receipt receipt =
        stage.awaitReceipt(
            stage.respot.sendToPipeline(
                verb,
                "sweep",
                request ->
                    text == null
                        ? request
                        : request
                            .withOnRestart(onRestart)
                            .withDocument(
                                new PipelineDocument(
                                    "p.yaml", text, List.of(overrides), Map.of()))));
    stage.until(() -> receipt.refusal() != null || view().record().pending() == null);
    return receipt;
  }

  private void submit(OnRestart onRestart, String text, String... overrides) {
    assertThat(ask(Verb.SUBMIT, onRestart, text, overrides).refusal()).isNull();
  }

  private PipelineView view() {
    return stage.respot.queries.view(stage.respot.queries.findPipeline("sweep").orElseThrow());
  }

  private TaskRecord task(String name) {
    return stage.respot.find(name).orElseThrow();
  }

  private TaskId runningBest() {
    submit(null, FILE);
    stage.until(() -> task("best").progress().latest() != null);
    return task("best").id();
  }

  private TaskState rest() {
    stage.until(() -> view().state() != TaskState.RUNNING && stage.world.units().isEmpty());
    return view().state();
  }

  @ParameterizedTest
  @ValueSource(strings = {"after: [\"try-{rate}\"]", "inputs: {in: \"task:try-{rate}/result\"}"})
  void aTaskGoesOnUntilItsNewInputsExistAndThenStartsAgain(String gathering) {
    String file = FILE.replace("after: [\"try-{rate}\"]", gathering);
    submit(null, file);
    stage.until(() -> task("best").progress().latest() != null);
    TaskId first = task("best").id();
    assertThat(ask(Verb.SUBMIT, null, file, MORE).refusal()).contains("the work of best;");
    submit(OnRestart.RESTART, file, MORE);
    submit(null, file, MORE);
    assertThat(stage.respot.queries.view(task("best")).next()).startsWith("It starts again");

    stage.until(() -> task("try-c").state() == TaskState.SUCCEEDED);
    assertThat(task("best").id()).isEqualTo(first);
    assertThat(task("best").attempts()).isOne();
    assertThat(view().tally()).isEqualTo("3 succeeded, 1 running, 1 waiting");

    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(task("best").id()).isNotEqualTo(first);
    assertThat(task("best").progress().choice().isFresh()).isTrue();
    assertThat(task("report").gate().after()).containsExactly(task("best").id());
  }

  @Test
  void ifTheyNeverComeItsResultStandsAndTakingTheChangeBackKeepsIt() {
    TaskId first = runningBest();
    String failing =
        FILE.replace("\"try-{rate}\"], env", "\"try-{rate}\", broken], env")
            + "  - {name: broken, env: {BUG: '1'}}\n";
    submit(OnRestart.RESTART, failing);

    assertThat(rest()).isEqualTo(TaskState.FAILED);
    assertThat(task("best").state()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(task("report").attempts()).isZero();

    submit(null, FILE);
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(task("best").id()).isEqualTo(first);
    stage.pass(Duration.ofMinutes(5));
    assertThat(stage.respot.isIdle()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"PAUSE, PAUSED", "CANCEL, CANCELLED"})
  void aPersonsStopHoldsAgainstTheNewInputs(Verb verb, TaskState state) {
    TaskId first = runningBest();
    submit(OnRestart.RESTART, FILE, MORE);
    stage.ask(verb, "best", null);
    stage.pass(Duration.ofHours(1));

    assertThat(task("best").id()).isEqualTo(first);
    assertThat(view().state()).isEqualTo(state);
  }

  @Test
  void keepRunningAppliesTheRestAndTheNextSubmitCatchesUp() {
    TaskId first = runningBest();
    submit(OnRestart.KEEP_RUNNING, FILE, MORE);

    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(task("best").id()).isEqualTo(first);
    assertThat(task("try-c").state()).isEqualTo(TaskState.SUCCEEDED);

    submit(null, FILE, MORE);
    assertThat(task("best").id()).isNotEqualTo(first);
  }

  @Test
  void keepRunningKeepsATaskThatTheFileNoLongerHasInThePipeline() {
    runningBest();
    submit(OnRestart.KEEP_RUNNING, FILE.substring(0, FILE.indexOf("  - {name: best")));
    assertThat(view().tally()).isEqualTo("2 succeeded, 1 running");

    ask(Verb.CANCEL, null, null);
    assertThat(rest()).isEqualTo(TaskState.CANCELLED);
  }

  @Test
  void aChangeThatGoesOnFromTheCheckpointsNeedsNoLeave() {
    runningBest();
    submit(null, FILE, "defaults.labels.team=red");
    stage.until(() -> task("best").attempt() != null);

    assertThat(task("best").attempt().resume()).isNotNull();
  }

  @Test
  void itsMaxCostCountsReplacedRunsAndPausesItUntilAnotherIsGranted() {
    submit(null, FILE, "maxCost=5");
    stage.until(() -> task("best").progress().latest() != null);
    ask(Verb.PAUSE, null, null);
    ask(Verb.RESUME, null, null);
    submit(OnRestart.RESTART, FILE, "maxCost=5", "defaults.env.SEED=2");

    assertThat(rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.respot.queries.spentUsd(view())).isBetween(5.0, 5.3);
    assertThat(task("best").note()).contains("has used up its maxCost, $5.00");
    assertThat(stage.ask(Verb.RESUME, "best", null).refusal())
        .contains("respot resume --pipeline sweep");

    ask(Verb.RESUME, null, null);
    assertThat(rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.respot.queries.spentUsd(view())).isBetween(10.0, 10.6);
    stage.pass(Duration.ofMinutes(10));
    assertThat(stage.respot.isIdle()).isTrue();
  }

  @Test
  void aTaskThatIsResumedByItselfIsHeldToItToo() {
    submit(null, FILE, "maxCost=5");
    stage.until(() -> task("best").progress().latest() != null);
    ask(Verb.PAUSE, null, null);
    stage.until(stage.respot::isIdle);

    assertThat(stage.ask(Verb.RESUME, "best", null).refusal()).isNull();
    assertThat(rest()).isEqualTo(TaskState.PAUSED);
    assertThat(stage.respot.queries.spentUsd(view())).isBetween(5.0, 5.5);
  }

  @Test
  void itsMaxCostHoldsThoughEveryTaskHasANewName() {
    String trials = FILE.substring(0, FILE.indexOf("  - {name: best"));
    submit(null, trials, "maxCost=1.5", "matrix.rate=[x]");
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    submit(null, trials, "maxCost=1.5", "matrix.rate=[y]");

    assertThat(rest()).isEqualTo(TaskState.PAUSED);
    assertThat(
            ask(Verb.SUBMIT, OnRestart.RESTART, trials, "maxCost=1.5", "matrix.rate=[z]").refusal())
        .contains("used up its maxCost");
  }

  @Test
  void aTaskThatGoesOnFromItsCheckpointsGoesOnWithItsLimit() {
    submit(null, FILE, "defaults.maxCost=3");
    stage.until(() -> task("best").progress().latestStep().orElse(0L) >= 3);
    submit(null, FILE, "defaults.maxCost=3", "defaults.labels.team=red");

    assertThat(rest()).isEqualTo(TaskState.FAILED);
    assertThat(
            stage
                .respot
                .queries
                .spend(Instant.EPOCH)
                .where(run -> run.task().name().equals("best"))
                .total()
                .costUsd())
        .isBetween(3.0, 3.2);
  }

  @Test
  void noTaskOfAnUnfinishedPipelineIsDeleted() {
    submit(null, FILE);
    stage.until(() -> task("report").attempt() != null);
    stage.awaitReceipt(stage.respot.sendDelete(true, "try-a"));

    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void itNeedsPricesAsATasksDoes() {
    stage.awaitCatalog();
    assertThat(ask(Verb.SUBMIT, null, FILE, "maxCost=5", "defaults.prices=").refusal())
        .contains("maxCost", "price");
  }
}
