package dev.respot.task.file;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.base.BadInput;
import dev.respot.machine.BatchSpec;
import dev.respot.task.TaskSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchJobTest {
  private static final String JOB =
      """
      labels: &names {cost_centre: yes}
      task_groups:
      - task_count: 1
        taskSpec:
          environment:
            variables: {peak_rate: 1.10, run_id: 007, empty: }
            secret_variables: {hf_token: projects/p/secrets/hf/versions/1}
          runnables:
          - labels: *names
            container:
              image_uri: trainer
              commands: [train, no, 1e3]
              block_external_network: True
      allocation_policy:
        service_account: {email: me@p.iam.gserviceaccount.com}
        instances:
        - policy: {machine_type: g2-standard-8}
      logs_policy:
      """;

  final List<String> warnings = new ArrayList<>();

  private TaskSpec parse(String job, String... overrides) {
    String task = "{name: run, zones: us-central1-a, batch: {job: job.yaml}}";
    TaskDocument document = new TaskDocument("task.yaml", task, List.of(overrides), job);
    return TaskFile.parse(document, warnings::add);
  }

  @Test
  void fieldsMayBeInSnakeCaseAndTheUsersOwnKeysAndValuesStayAsTyped() {
    TaskSpec spec = parse(JOB);

    assertThat(spec.machine().describe()).startsWith("g2-standard-8");
    assertThat(spec.serviceAccount()).startsWith("me@");
    assertThat(spec.program().command()).containsExactly("train", "no", "1e3");
    assertThat(spec.program().env())
        .isEqualTo(Map.of("peak_rate", "1.10", "run_id", "007", "empty", ""));
    assertThat(spec.program().secrets()).containsOnlyKeys("hf_token");
    String json = ((BatchSpec) spec.machine()).job();
    assertThat(json).contains("{\"cost_centre\":\"yes\"}", "taskGroups").doesNotContain("logs");
    assertThat(parse(json.replace("machineType", "machine_type"))).isEqualTo(spec);
  }

  @Test
  void aBlockedContainerHasNoNetworkWhateverElseTheTaskChanges() {
    assertThat(parse(JOB).program().image().options()).containsExactly("--network=none");
    assertThat(parse(JOB, "command=other", "image=other").program().image().options())
        .containsExactly("--network=none");
    assertThat(warnings).hasSize(2).allMatch(text -> text.contains("blockExternalNetwork is kept"));
  }

  @Test
  void aliasesThatMultiplyAreRefused() {
    String job =
        "a0: &a0 [x, x]\n"
            + IntStream.range(1, 24)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1))
                .collect(joining());
    assertThatThrownBy(() -> parse(job))
        .hasMessageContaining("the aliases in job.yaml make it too large");
  }

  @Test
  void aNetworkInTheOptionsWinsWithAWarning() {
    assertThat(parse(JOB, "image={name: i, options: --net=lab}").program().image().options())
        .containsExactly("--net=lab");
    assertThat(warnings).singleElement().asString().contains("blockExternalNetwork is not kept");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          task_groups: [                     | job.yaml:1 is not valid YAML
          {"taskGroups": [}                  | job.yaml:1 is not valid JSON
          just words                         | job.yaml does not hold a job
          {task_groups: [], taskGroups: []}  | job.yaml has taskGroups in two spellings
          task_groups: [{task_count: 4}]     | one task group with one task
          task_groups: &loop [*loop]         | job.yaml:1: *loop stands inside the value
          task_groups: &loop {<<: *loop}     | job.yaml:1: *loop stands inside the value
          """)
  void anErrorNamesTheFileAndTheFix(String job, String message) {
    assertThatThrownBy(() -> parse(job))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("task.yaml:1: batch.job: ")
        .hasMessageContaining(message);
  }
}
