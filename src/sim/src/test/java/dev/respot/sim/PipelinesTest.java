package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.command.Command.Verb;
import dev.respot.command.PipelineDocument;
import dev.respot.command.Receipt;
import dev.respot.machine.Capacity;
import dev.respot.record.Slot;
import dev.respot.record.TaskRecord;
import dev.respot.store.SlotStore;
import dev.respot.task.TaskState;
import dev.respot.view.Activity;
import dev.respot.view.AttemptTimeline;
import dev.respot.view.LiveTasks;
import dev.respot.view.PipelineView;
import dev.respot.view.TaskView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pipelines through the real handlers, with nothing going wrong but what each test does. */
class PipelinesTest {
  private static final String FILE =
      """
      pipeline: mt
      matrix: {pair: [ca, lt, sl]}
      defaults:
        command: [train]
        env: {STEP_SECONDS: 30, STEPS: 2}
        vm: {machineType: e2-small}
        zones: [us-central1-a]
      tasks:
        - {name: "clean-{pair}", inputs: {raw: "gs://corpora/{pair}"}, outputs: [result]}
        - {name: "teach-{pair}", inputs: {in: "task:clean-{pair}/result"}}
        - {name: score, after: ["teach-{pair}"]}
      """;

  @AutoClose final Stage stage = new Stage();
  private final List<String> started = new ArrayList<>();
  private final Set<Ledger.Run> runs = new HashSet<>();
  private long mostAtOnce;
  private Command.OnRestart onRestart;

  @BeforeEach
  void watchStarts() {
    stage.world.ledger.onStart(
        (task, run) -> {
          started.add(task.name());
          runs.add(run);
          mostAtOnce = Math.max(mostAtOnce, runs.stream().filter(Ledger.Run::isActive).count());
        });
  }

  private Receipt ask(Verb verb, String text, List<String> from, String... overrides) {
    String id =
        stage.respot.sendToPipeline(
            verb,
            "mt",
            request ->
                text == null
                    ? request
                    : request
                        .withFrom(from)
                        .withOnRestart(onRestart)
                        .withDocument(
                            new PipelineDocument("mt.yaml", text, List.of(overrides), Map.of())));
    Receipt receipt = stage.awaitReceipt(id);
    stage.until(() -> receipt.refusal() != null || view().record().pending() == null);
    return receipt;
  }

  /** Returns each task that it runs, with the reason. */
  private List<String> submit(String text, String... overrides) {
    assertThat(ask(Verb.SUBMIT, text, List.of(), overrides).refusal()).isNull();
    return reasons();
  }

  private List<String> reasons() {
    return view().tasks().stream()
        .map(PipelineView.MemberStatus::member)
        .filter(member -> member.why() != null)
        .map(member -> member.id().name() + ": " + member.why())
        .toList();
  }

  private PipelineView view() {
    return stage.respot.queries.view(stage.respot.queries.findPipeline("mt").orElseThrow());
  }

  private TaskRecord task(String name) {
    return stage.respot.find(name).orElseThrow();
  }

  private TaskState rest() {
    stage.until(() -> view().state() != TaskState.RUNNING && stage.world.units().isEmpty());
    return view().state();
  }

  private void putCorpus(String pair, String text) {
    stage.world.put(
        ObjectUri.parse("gs://corpora/" + pair + "/text"), text.getBytes(UTF_8), Map.of());
  }

  @Test
  void withNoSweepItRunsRowByRowWithinItsCapAndLeavesNoSlot() {
    stage.world.loses = message -> new String(message.data(), UTF_8).contains("\"sweep\"");
    submit(FILE, "maxRunning=2");
    assertThat(task("teach-sl").state()).isEqualTo(TaskState.WAITING);
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(started).hasSize(7).doesNotHaveDuplicates().endsWith("score");
    assertThat(mostAtOnce).isEqualTo(2);
    stage.pass(Duration.ofMinutes(1));
    assertThat(stage.world.buckets.listAll(stage.respot.settings.paths().slots("mt"))).hasSize(1);
    assertThat(stage.world.buckets.listAll(stage.respot.settings.paths().active())).isEmpty();
  }

  @Test
  void aFailureBlocksOnlyWhatComesAfterItAndAResumeReleasesThat() {
    submit(
        FILE.replace("outputs: [result]", "outputs: [result], env: {BUG: '1', BUG_UNTIL: 1}")
                .replace("[ca, lt, sl]", "[ca]")
            + "  - {name: other}\n");
    assertThat(rest()).isEqualTo(TaskState.FAILED);
    assertThat(started).containsExactlyInAnyOrder("clean-ca", "other");
    assertThat(view().tasks())
        .filteredOn(task -> task.blockedBy() != null)
        .extracting(PipelineView.MemberStatus::blockedBy)
        .containsExactly("clean-ca", "clean-ca");
    assertThat(task("teach-ca").attempts()).isZero();
    assertThat(stage.respot.queries.view(task("teach-ca")).next())
        .isEqualTo("It waits for clean-ca, which is FAILED. Go on with: respot resume clean-ca");

    assertThat(stage.ask(Verb.RESUME, "clean-ca", null).refusal()).isNull();
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(
            AttemptTimeline.of(
                    stage.respot.queries.view(task("score")).time(),
                    stage.respot.queries.view(task("score")).attempts().get(0))
                .of(Activity.CAPACITY))
        .isLessThan(Duration.ofSeconds(5));
  }

  @Test
  void submittingAgainRunsOnlyWhatChangedAndWhatComesAfterIt() {
    List.of("ca", "lt", "sl").forEach(pair -> putCorpus(pair, "good"));
    submit(FILE);
    rest();
    assertThat(
            submit(FILE, "maxRunning=5", "defaults.zones=[us-east4-a]", "defaults.labels.team=mt"))
        .isEmpty();

    putCorpus("lt", "better");
    started.clear();
    assertThat(submit(FILE))
        .containsExactly(
            "clean-lt: its inputs changed",
            "teach-lt: it comes after clean-lt, which runs again",
            "score: it comes after teach-lt, which runs again");
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(started).containsExactly("clean-lt", "teach-lt", "score");

    assertThat(submit(FILE.replace("{name: score,", "{name: score, env: {BEAM: 8},")))
        .containsExactly("score: its settings (env.BEAM) changed");
    assertThat(
            submit(
                FILE.replace("{name: score,", "{name: score, env: {BEAM: 8},"),
                "matrix.pair=[ca, lt, sl, et]"))
        .hasSize(3)
        .contains("clean-et: it is new", "teach-et: it is new")
        .last()
        .asString()
        .startsWith("score: it comes after teach-et now");
  }

  @Test
  void fromRunsATaskOrAStageAgain() {
    submit(FILE);
    rest();
    ask(Verb.SUBMIT, FILE, List.of("teach-ca"));
    assertThat(reasons())
        .containsExactly(
            "teach-ca: --from names it", "score: it comes after teach-ca, which runs again");
    rest();
    ask(Verb.SUBMIT, FILE, List.of("teach"));
    assertThat(reasons()).hasSize(4);
    assertThat(ask(Verb.SUBMIT, FILE, List.of("teech-ca")).refusal())
        .contains("did you mean 'teach-ca'");
  }

  @Test
  void aRunningTaskThatChangedIsStoppedBeforeItsSuccessorStartsAndARemovedOneIsCancelled() {
    submit(FILE, "defaults.env.STEPS=999");
    stage.until(() -> started.size() == 3);
    assertThat(ask(Verb.SUBMIT, FILE, List.of(), "matrix.pair=[ca]").refusal())
        .contains("the work of clean-ca, clean-lt, clean-sl;");
    assertThat(view().count(TaskState.RUNNING)).isEqualTo(3);
    onRestart = Command.OnRestart.RESTART;
    assertThat(submit(FILE, "matrix.pair=[ca]"))
        .startsWith(
            "clean-ca: its settings (env.STEPS) changed; its running attempt is stopped; it starts from the beginning");
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(Stream.of("clean-lt", "teach-sl").map(name -> task(name).state()))
        .containsOnly(TaskState.CANCELLED);
  }

  @Test
  void pauseResumeAndCancelReachEveryTaskAndStartNoneOnTheWay() {
    submit(FILE, "maxRunning=1", "defaults.env.STEPS=999");
    stage.until(() -> started.size() == 1);
    ask(Verb.PAUSE, null, List.of());
    assertThat(rest()).isEqualTo(TaskState.PAUSED);
    assertThat(view().tally()).isEqualTo("7 paused");
    ask(Verb.RESUME, null, List.of());
    stage.until(() -> started.size() == 2);
    ask(Verb.CANCEL, null, List.of());
    assertThat(rest()).isEqualTo(TaskState.CANCELLED);
    assertThat(view().tally()).isEqualTo("7 cancelled");
    assertThat(started).hasSize(2);
    assertThat(submit(FILE, "maxRunning=1", "defaults.env.STEPS=999"))
        .hasSize(7)
        .startsWith("clean-ca: it was cancelled");
  }

  @Test
  void aNewCapHoldsForTasksThatWereAlreadyWaiting() {
    String many =
        "pipeline: mt\nmatrix: {n: [1, 2, 3, 4, 5, 6, 7, 8, 9]}\ntasks: [{name: 't{n}', command: x, vm: {machineType: e2-small}, zones: us-central1-a}]";
    submit(many, "maxRunning=3");
    stage.until(() -> started.size() == 3);
    assertThat(submit(many, "maxRunning=1")).isEmpty();
    stage.until(() -> started.size() == 4);
    assertThat(runs).filteredOn(Ledger.Run::isActive).hasSize(1);
    submit(many, "maxRunning=9");
    stage.pass(Duration.ofSeconds(110));
    assertThat(started).hasSize(9);
  }

  @Test
  void aSlotThatACrashLeftTakenComesFree() {
    new SlotStore(stage.world.buckets, stage.respot.settings.paths())
        .claim(new Slot("mt", 0, "score", "gone00-1", Slot.Stage.CLAIMED));
    submit(FILE, "maxRunning=1");
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void thirtyTasksOnAQuotaOfEightQueueUpOnSpot() {
    stage.world.stock.setQuota(8);
    submit(
        "pipeline: mt\nmatrix: {n: %s}\ntasks: [{name: 't{n}', command: x, env: {STEPS: 20}, vm: {machineType: e2-small}, zones: us-central1-a}]"
            .formatted(IntStream.range(0, 30).boxed().toList()));
    assertThat(rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(mostAtOnce).isEqualTo(8);
    assertThat(stage.respot.queries.views(view().records()))
        .flatExtracting(TaskView::attempts)
        .hasSize(30)
        .allMatch(attempt -> attempt.capacity() == Capacity.SPOT);
  }

  @Test
  void whatTheDeploymentWouldRefuseInOneTaskStartsNone() {
    String text =
        FILE.replace(
            "{name: score,", "{name: score, serviceAccount: x@other.iam.gserviceaccount.com,");
    assertThat(ask(Verb.SUBMIT, text, List.of()).refusal())
        .startsWith("mt.yaml:11: score.serviceAccount: this deployment does not allow");
    stage.ask(Verb.SUBMIT, "teach-lt", List.of("env.STEPS=99"));
    assertThat(ask(Verb.SUBMIT, FILE, List.of()).refusal())
        .contains("teach-lt.name", "outside this pipeline");
    assertThat(stage.respot.find("clean-ca")).isEmpty();
  }

  @Test
  void aResumeCannotCloseACycle() {
    submit(FILE, "defaults.env.STEPS=999");
    stage.ask(Verb.PAUSE, "clean-ca", null);
    stage.until(() -> task("clean-ca").state() == TaskState.PAUSED);
    assertThat(stage.ask(Verb.RESUME, "clean-ca", List.of("after=score")).refusal())
        .contains("score waits for clean-ca, so this would be a cycle");
  }

  @Test
  void aTaskOfItsOwnCanWaitForAnother() {
    assertThat(stage.ask(Verb.SUBMIT, "second", List.of("after=run")).refusal())
        .contains("after: there is no task called run");
    stage.submit("outputs=[model]");
    assertThat(
            stage
                .ask(
                    Verb.SUBMIT,
                    "second",
                    List.of("checkpoints=", "resume=", "inputs.m=task:run/modle"))
                .refusal())
        .contains("use one of: model");
    assertThat(
            stage
                .ask(
                    Verb.SUBMIT,
                    "second",
                    List.of("checkpoints=", "resume=", "inputs.m=task:run/model"))
                .refusal())
        .isNull();
    stage.until(() -> task("second").state() == TaskState.RUNNING);
    assertThat(stage.record().state()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void aTaskThatCannotBeSeenToStopHoldsUpNoCancelAndIsWaitedForCheaply() {
    stage.world.maxIdle = Duration.ofDays(1);
    submit(FILE, "defaults.env.STEPS=500");
    stage.until(() -> started.size() == 3);
    stage.failLooks();
    stage.world.agents.get(0).hang();
    stage.awaitReceipt(
        stage.respot.sendToPipeline(
            Verb.SUBMIT,
            "mt",
            request ->
                request
                    .withOnRestart(Command.OnRestart.RESTART)
                    .withDocument(new PipelineDocument("mt.yaml", FILE, List.of(), Map.of()))));
    stage.pass(Duration.ofMinutes(5));
    int[] reads = {0};
    stage.world.beforeStoreCall =
        (access, uri) -> reads[0] += uri.name().contains("/batches/") ? 1 : 0;
    stage.pass(Duration.ofMinutes(5));
    assertThat(reads[0]).isBetween(1, 15);

    Instant sent = stage.world.time.instant();
    assertThat(
            stage.awaitReceipt(stage.respot.sendToPipeline(Verb.CANCEL, "mt", it -> it)).refusal())
        .isNull();
    assertThat(stage.world.time.instant()).isBefore(sent.plusSeconds(5));
    stage.until(() -> view().record().pending() == null);
    assertThat(view().tally()).isEqualTo("7 cancelled");
    assertThat(stage.world.buckets.listAll(stage.respot.settings.paths().batches("mt"))).isEmpty();
  }

  @Test
  void anInputIsComparedWhateverLiesBesideIt() {
    for (int i = 0; i < 10_000; i++) {
      stage.world.put(ObjectUri.parse("gs://corpora/ca-raw/" + i), new byte[0], Map.of());
    }
    putCorpus("ca", "one");
    submit(FILE);
    rest();
    putCorpus("ca", "another");

    assertThat(submit(FILE)).contains("clean-ca: its inputs changed");
  }

  @Test
  void aDeletedRecordGivesUpItsSlot() {
    submit(FILE, "maxRunning=1");
    stage.until(() -> started.size() == 1);
    stage.respot.deleteRecord(task(started.get(0)));
    rest();

    assertThat(view().count(TaskState.SUCCEEDED)).isEqualTo(4);
  }

  @Test
  void aPipelinesPageHasItsTasksHoweverManyAreNewer() {
    submit(FILE);
    rest();
    stage.pass(Duration.ofMinutes(5));
    for (int i = 0; i < LiveTasks.MAX_TASKS; i++) {
      stage.world.put(stage.respot.settings.paths().record("newer-" + i), new byte[0], Map.of());
    }

    assertThat(new LiveTasks(stage.respot.queries).view(view().record()).tally())
        .isEqualTo("7 succeeded");
  }
}
