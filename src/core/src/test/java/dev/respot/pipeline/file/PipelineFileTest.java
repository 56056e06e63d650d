package dev.respot.pipeline.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import dev.respot.command.PipelineDocument;
import dev.respot.machine.Hardware;
import dev.respot.machine.VmSpec;
import dev.respot.pipeline.file.Pipeline.Entry;
import dev.respot.task.TaskInput;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineFileTest {
  private static final String HEAD =
      """
      pipeline: mt
      matrix: {pair: [ca, lt], lr: [0.10, 1e-3]}
      defaults: {command: x, vm: {machineType: e2-small, diskGb: 50}, zones: us-central1-a, env: {PAIR: "{pair}", A: 1}}
      tasks:
      """;

  private final List<String> warnings = new ArrayList<>();

  private Pipeline parse(String text, String... overrides) {
    return PipelineFile.parse(
        new PipelineDocument("p.yaml", text, List.of(overrides), Map.of()),
        file -> "",
        warnings::add);
  }

  private Pipeline tasks(String... tasks) {
    return parse(HEAD + Stream.of(tasks).map(task -> "  - " + task + "\n").collect(joining()));
  }

  private static TaskSpec spec(Pipeline pipeline, String name) {
    return pipeline.named(name).get(0).spec();
  }

  @Test
  void aTaskIsMadeForEachCombinationOfTheKeysInItsNameAndComesAfterItsProducers() {
    Pipeline pipeline =
        tasks(
            "{name: 'teach-{pair}-{lr}', env: {LR: '{lr}'}, inputs: {in: 'task:clean-{pair}/result/a'}}",
            "{name: 'Clean-{pair}', outputs: result}");
    assertThat(pipeline.entries())
        .extracting(Entry::name)
        .containsExactly(
            "clean-ca",
            "clean-lt",
            "teach-ca-0-10",
            "teach-ca-1e-3",
            "teach-lt-0-10",
            "teach-lt-1e-3");
    assertThat(spec(pipeline, "teach-lt-0-10").program().env())
        .isEqualTo(Map.of("PAIR", "lt", "LR", "0.10", "A", "1"));
    assertThat(spec(pipeline, "teach-lt-0-10").program().taskInputs())
        .isEqualTo(Map.of("in", new TaskInput("clean-lt", "result/a")));
    assertThat(pipeline.named("teach"))
        .hasSize(4)
        .last()
        .extracting(entry -> entry.cell().row())
        .isEqualTo("lt 1e-3");
  }

  @Test
  void aTaskGathersOverTheKeysThatItsNameLacks() {
    Pipeline pipeline =
        tasks(
            "{name: 't-{pair}-{lr}', outputs: [m]}",
            "{name: 'best-{pair}', inputs: {'in/{lr}.bin': 'task:t-{pair}-{lr}/m'}}",
            "{name: all, after: 'best-{pair}', inputs: {in: 'task:t-{pair}-0-10'}}");
    assertThat(spec(pipeline, "best-lt").program().taskInputs())
        .isEqualTo(
            Map.of(
                "in/0.10.bin",
                new TaskInput("t-lt-0-10", "m"),
                "in/1e-3.bin",
                new TaskInput("t-lt-1e-3", "m")));
    assertThat(spec(pipeline, "all").after()).containsExactly("best-ca", "best-lt");
    assertThat(spec(pipeline, "all").program().taskInputs()).containsOnlyKeys("in/ca", "in/lt");
    assertThat(spec(pipeline, "all").program().env()).containsOnlyKeys("A");
  }

  @Test
  void aTasksOwnKeysMergeWithTheDefaultsOrReplaceTheirAlternatives() {
    Pipeline pipeline =
        tasks(
            "{name: a, VM: {diskGb: 99}, env: {A: , a: 2}}",
            "{name: b, gpus: L4, regions: us}",
            "{name: c, vm: {gpus: L4}}",
            "{name: d, tpu: {acceleratorType: v4-8}}");
    assertThat(((VmSpec) spec(pipeline, "a").machine()).hardware())
        .isEqualTo(Hardware.of("e2-small").withDiskGb(99));
    assertThat(spec(pipeline, "a").program().env()).isEqualTo(Map.of("a", "2"));
    assertThat(((VmSpec) spec(pipeline, "b").machine()).hardware().diskGb()).isEqualTo(50);
    assertThat(Stream.of("b", "c", "d").map(name -> spec(pipeline, name).machine().describe()))
        .containsExactly("L4", "L4", "TPU v4-8");
    assertThat(
            spec(
                    parse(
                        HEAD + "  - {name: a, vm: {machineType: e2-micro}}",
                        "defaults.vm=",
                        "defaults.gpus=L4"),
                    "a")
                .machine()
                .describe())
        .isEqualTo("e2-micro");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "007",
        "no",
        "a b",
        "x; touch pwned",
        "x$(touch pwned)`id`",
        "it's \"x\" \\ *",
        "x: [{lr}]\n- y",
        "x{pair}"
      })
  void aValueReachesTheCommandAsItsOwnText(String value, @TempDir Path folder) throws Exception {
    String script = "# it's a comment\nprintf '%s|' {v} \"<{v}>\" '<{v}>' \"$V\" ${v}";
    String text =
        Json.MAPPER.writeValueAsString(
            Map.of(
                "pipeline", "p",
                "matrix", Map.of("v", List.of(value)),
                "defaults", Map.of("gpus", "L4", "env", Map.of("V", "{v}")),
                "tasks",
                    List.of(
                        Map.of("name", "a-{v}", "command", script),
                        Map.of("name", "b-{v}", "command", List.of("env", "sh", "-c", script)),
                        Map.of(
                            "name",
                            "c-{v}",
                            "command",
                            List.of("printf", "%s|", "{v}", "<{v}>", "<{v}>", "{v}")))));
    for (Entry entry : parse(text).entries()) {
      ProcessBuilder process =
          new ProcessBuilder(entry.spec().program().command()).directory(folder.toFile());
      process.environment().putAll(entry.spec().program().env());
      assertThat(new String(process.start().getInputStream().readAllBytes(), UTF_8))
          .isEqualTo("%1$s|<%1$s>|<%1$s>|%1$s|".formatted(value));
      assertThat(TaskFile.parse(TaskDocument.of("t", entry.yaml(), List.of())))
          .isEqualTo(entry.spec());
    }
    assertThat(folder).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{name: a, after: b} | {name: b, inputs: {x: 'task:a'}, outputs: o} | p.yaml:6: b.inputs: task a has no outputs",
        "{name: a, after: b} | {name: b, after: a} | p.yaml:5: a.after: these tasks wait for one another in a cycle: a -> b -> a",
        "{name: a} | {name: b, after: b} | p.yaml:6: b.after: a task cannot wait for itself",
        "{name: 'clean-{pair}'} | {name: 'b-{pair}', after: 'claen-{pair}'} | p.yaml:6: b-ca.after: the pipeline has no task called claen-ca; did you mean 'clean-ca'?",
        "{name: a, outputs: [result]} | {name: b, inputs: {x: 'task:a/reslt'}} | p.yaml:6: b.inputs: task a has no output 'reslt'; use one of: result",
        "{name: a} | {name: A} | p.yaml:6: a.name: another task has this name too",
        "{name: a} | {name: b, comand: x} | p.yaml:6: b: unknown key 'comand'; did you mean 'command'?",
        "{name: a} | {name: b, env: {P: '{pair}'}} | p.yaml:6: {pair} has no one value here",
        "{name: a} | {command: x} | p.yaml:6: tasks: 'name' is missing",
        "{name: a} | {name: 'b-{pair}', checkpoints: {uri: gs://b/c}} | p.yaml:6: b-lt.checkpoints.uri: overlaps the checkpoints of task b-ca",
        "{name: a} | {name: b, outputs: ['../x']} | p.yaml:6: b.outputs: '../x' is not a path inside"
      })
  void aMistakeIsToldWithItsLine(String first, String second, String complaint) {
    assertThatThrownBy(() -> tasks(first, second))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith(complaint);
  }

  @Test
  void everyTasksMistakeIsToldOnceAndATypoInBracesIsWarnedOf() {
    assertThatThrownBy(
            () ->
                tasks(
                    "{name: 'a-{pair}', zones: nowhere}",
                    "{name: 'b-{pair}', policy: {maxFailures: many}}"))
        .hasMessageContaining(":5: a-ca.zones")
        .satisfies(
            first ->
                assertThat(first.getSuppressed())
                    .singleElement()
                    .asString()
                    .contains(":6: b-ca.policy.maxFailures"));
    tasks("{name: 'a-{pair}', command: [x, '{piar}', '{epoch}', '${pairs}']}");
    assertThat(warnings).singleElement().asString().contains("p.yaml:5", "did you mean {pair}?");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{name: 't{a}-{b}-{c}'} | that makes 1000000000 tasks",
        "{name: 't{a}'}, {name: 'u{b}', after: 't{a}'} | limit of 100000 items",
        "{name: all, after: 't{a}-{b}-{c}'} | limit of 100000 items",
        "{name: 't{a}', setup: LONG} | limit of 32 MiB"
      })
  void pastALimitTheFileIsRefusedBeforeItIsExpanded(String tasks, String complaint) {
    String values = IntStream.range(0, 1000).boxed().toList().toString();
    String text =
        "{pipeline: p, matrix: {a: %1$s, b: %1$s, c: %1$s}, defaults: {command: x, gpus: L4}, tasks: [%2$s]}"
            .formatted(values, tasks.replace("LONG", "x".repeat(100_000)));
    assertThatThrownBy(() -> parse(text))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(complaint);
  }
}
