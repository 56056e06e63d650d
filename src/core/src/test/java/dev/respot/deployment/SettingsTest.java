package dev.respot.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SettingsTest {
  private static final TaskId TASK = new TaskId("t", "abc123");

  private static Settings settings(boolean hasBucket) {
    return new Settings(
        new Deployment("my-project", "respot"), Set.of(), Set.of(), hasBucket, Timings.LOCAL_CLOUD);
  }

  private static TaskSpec task(String... overrides) {
    String text = "{name: t, command: run, gpus: L4}";
    return TaskFile.parse(TaskDocument.of("t.yaml", text, List.of(overrides)));
  }

  @Test
  void aTaskThatNamesNoFolderGetsItsOwnAndOneThatGoesOnKeepsIt() {
    TaskSpec first = settings(true).withFolder(task(), TASK, null);
    TaskSpec next =
        settings(true)
            .withFolder(task("checkpoints.localDir=out"), new TaskId("t", "def456"), first);

    assertThat(first.checkpoints().uri())
        .hasToString("gs://my-project-respot-checkpoints/tasks/t/abc123/");
    assertThat(next.checkpoints().uri()).isEqualTo(first.checkpoints().uri());
  }

  @Test
  void withoutABucketOnlyANamedFolderIsKept() {
    TaskSpec named = task("checkpoints.uri=gs://b/run");

    assertThat(settings(false).withFolder(task(), TASK, null).checkpoints()).isNull();
    assertThat(settings(false).withFolder(named, TASK, null)).isEqualTo(named);
  }
}
