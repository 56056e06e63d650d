package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectInfo;
import dev.respot.command.Command.Verb;
import dev.respot.deletion.DeletionPlan;
import dev.respot.deployment.Deployment;
import dev.respot.record.TaskRecord;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeletionsTest {
  private static final List<String> OWN_FOLDER =
      List.of(
          "checkpoints={localDir: out, pattern: 'step-{step}', marker: DONE}", "outputs=[result]");

  @AutoClose final Stage stage = new Stage();

  private void finish(String task, List<String> settings) {
    assertThat(stage.ask(Verb.SUBMIT, task, settings).refusal()).isNull();
    stage.until(() -> stage.respot.find(task).orElseThrow().isSettled());
  }

  private DeletionPlan delete(boolean withCheckpoints, String... tasks) {
    String id = stage.respot.sendDelete(withCheckpoints, tasks);
    assertThat(stage.awaitReceipt(id).refusal()).isNull();
    stage.pass(Duration.ofSeconds(10));
    return new DocumentStore(stage.world.buckets)
        .get(stage.respot.settings.paths().deletionPlan(id), DeletionPlan.class)
        .orElseThrow();
  }

  private List<ObjectInfo> objectsOf(String task) {
    Deployment deployment = stage.respot.settings.deployment();
    return Stream.of(
            deployment.stateBucket(), deployment.machinesBucket(), deployment.checkpointBucket())
        .flatMap(bucket -> stage.world.buckets.listAll(bucket).stream())
        .filter(object -> object.uri().name().matches(".*/" + task + "[/.].*"))
        .toList();
  }

  @Test
  void everyRunOfTheNameGoesAndALongerNameStays() {
    finish("run", OWN_FOLDER);
    finish("run", OWN_FOLDER);
    finish("run-2", OWN_FOLDER);
    List<ObjectInfo> other = objectsOf("run-2");
    assertThat(objectsOf("run")).anyMatch(object -> object.uri().bucket().endsWith("checkpoints"));

    delete(false, "run");

    assertThat(objectsOf("run")).isEmpty();
    assertThat(objectsOf("run-2")).isEqualTo(other);
  }

  @Test
  void aNamedFolderGoesOnlyWhenAskedAndWhenNoOtherTaskHasIt() {
    finish("first", List.of());
    finish("second", List.of());
    finish("third", List.of());

    assertThat(delete(false, "first").items().get(0).folders()).doesNotContain(Stage.ROOT);
    assertThat(delete(true, "second").items().get(0).left())
        .containsValue("task third has checkpoints there");
    assertThat(stage.world.buckets.listAll(Stage.ROOT)).isNotEmpty();
    delete(true, "third");
    assertThat(stage.world.buckets.listAll(Stage.ROOT)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "inputs.in=task:maker/result",
        "inputs.in=gs://runs/run/step-1",
        "mounts.in=gs://runs",
        "checkpoints.startFrom=gs://runs/run"
      })
  void whatAPausedTaskWouldReadIsSpared(String reads) {
    finish("maker", List.of("outputs=[result]"));
    assertThat(
            stage
                .ask(Verb.SUBMIT, "user", List.of("checkpoints.uri=gs://others/user", reads))
                .refusal())
        .isNull();
    stage.ask(Verb.PAUSE, "user", null);
    List<ObjectInfo> saves = stage.world.buckets.listAll(Stage.ROOT);

    assertThat(delete(true, "maker", "user").spared())
        .containsEntry("maker", "task user still needs it")
        .containsKey("user");
    assertThat(stage.world.buckets.listAll(Stage.ROOT)).isEqualTo(saves);
    assertThat(
            stage.ask(Verb.SUBMIT, "maker", List.of("checkpoints.uri=gs://others/maker")).refusal())
        .isNull();
  }

  @Test
  void oneThatIsCutOffHoldsOffTheNameAndTheFolderAndIsSeenThrough() {
    finish("run", List.of());
    stage.fail(FaultyStore.Access.DELETE, "gs://runs/run/step-3", CloudFault.Kind.TRANSIENT);
    String id = stage.respot.sendDelete(true, "run");
    stage.pass(Duration.ofMinutes(1));

    assertThat(stage.ask(Verb.SUBMIT, "run", List.of()).refusal()).contains("is being deleted");
    assertThat(stage.ask(Verb.SUBMIT, "heir", List.of()).refusal()).isNull();
    stage.pass(Duration.ofMinutes(10));
    assertThat(stage.respot.find("heir").orElseThrow().attempts()).isZero();

    stage.world.beforeStoreCall = (access, uri) -> {};
    assertThat(stage.awaitReceipt(id).refusal()).isNull();
    stage.until(() -> stage.respot.find("heir").orElseThrow().isSettled());
    assertThat(stage.world.ledger.saves(Stage.ROOT)).containsExactly(1L, 2L, 3L, 4L);
    assertThat(stage.respot.find("run")).isEmpty();
  }

  @Test
  void aSlowHandlerCannotBringADeletedTaskBack() {
    finish("run", List.of());
    TaskRecord made = stage.record();
    delete(false, "run");

    assertThatThrownBy(() -> stage.respot.queries.stores().records().save(made, null))
        .hasMessageContaining("was deleted");
    assertThat(stage.respot.find("run")).isEmpty();
  }

  @Test
  void oneThatIsDeniedSaysSoAndCanBeRepeated() {
    finish("run", OWN_FOLDER);
    stage.fail(FaultyStore.Access.DELETE, "/reports/", CloudFault.Kind.DENIED);

    assertThat(stage.awaitReceipt(stage.respot.sendDelete(false, "run")).refusal())
        .contains("can be repeated", "terraform apply");
    stage.world.beforeStoreCall = (access, uri) -> {};
    stage.pass(Duration.ofSeconds(10));
    delete(false, "run");
    assertThat(objectsOf("run")).isEmpty();
  }
}
