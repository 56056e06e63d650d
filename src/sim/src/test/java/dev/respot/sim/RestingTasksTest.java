package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command.Verb;
import dev.respot.deployment.Paths;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A task that waits for a person costs nothing, and status still lists it. */
class RestingTasksTest {
  @AutoClose final Stage stage = new Stage();
  private final Paths paths = stage.respot.settings.paths();

  @Test
  void aPausedTaskCostsNoRequestAndIsListedAndGoesOnWhenResumed() {

    stage.submit();
    stage.running(1);
    stage.send(Verb.PAUSE);
    stage.rest();

    stage.until(stage.respot::isIdle);
    stage.pass(Duration.ofMinutes(5));
    List<String> touched = new ArrayList<>();
    stage.world.beforeStoreCall = (access, uri) -> touched.add(uri.name());
    stage.pass(Duration.ofHours(1));

    assertThat(touched).isNotEmpty().noneMatch(name -> name.contains(Stage.TASK));
    assertThat(stage.respot.queries.current().records()).containsExactly(stage.record());
    stage.send(Verb.RESUME);
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
  }

  @Test
  void oneThatAnEarlierReleaseLeftInTheSweepsIndexMovesOutOfIt() {
    stage.submit();
    stage.send(Verb.PAUSE);
    stage.until(stage.respot::isIdle);
    stage
        .world
        .buckets
        .listAll(paths.resumable())
        .forEach(marker -> stage.world.buckets.delete(marker.uri(), ObjectStore.ANY));
    stage.world.buckets.mark(paths.active(stage.record().id()).resolve("1"));
    stage.until(stage.respot::isIdle);

    assertThat(stage.respot.queries.current().records()).containsExactly(stage.record());
  }

  @ParameterizedTest
  @EnumSource(names = {"RESUME", "SUBMIT"})
  void aFailureThatWasMendedIsNotReadAgain(Verb verb) {
    stage.submit("env.BUG=1");
    stage.rest();
    stage.until(stage.respot::isIdle);
    assertThat(stage.respot.queries.stores().index().resumableNames()).containsExactly(Stage.TASK);

    stage.ask(verb, Stage.TASK, List.of());
    assertThat(stage.rest()).isEqualTo(TaskState.SUCCEEDED);
    assertThat(stage.respot.queries.stores().index().resumableNames()).isEmpty();
  }
}
