package dev.respot.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * These are the digests that release 0.2.0 stored. If one changes, the next submit of every stored
 * pipeline starts its tasks again, so mend the code and leave the values.
 */
class SettingsDigestsTest {
  private static final String PLAIN =
      """
      name: plain
      command: python3 train.py
      gpus: L4
      """;

  private static final String FULL =
      """
      name: full
      setup: pip install -r requirements.txt
      setupCache: {paths: [.venv], key: [requirements.txt]}
      command: [python3, train.py]
      env: {SEED: "7"}
      secrets: {TOKEN: token}
      inputs: {data: gs://corpora/data, model: task:maker/model}
      mounts: {big: gs://corpora/big}
      outputs: [result]
      image: {name: example/trainer, username: me, passwordSecret: pass, options: [--ipc=host]}
      resume: {args: [--from, "{checkpoint}"], usesEnv: true, check: false}
      checkpoints:
        uri: gs://b/{name}
        localDir: out
        pattern: step-{step}
        required: [w]
        marker: DONE
        keep: 2
        startFrom: gs://b/base
        restore: all
      vm: {machineType: a2-highgpu-1g, count: 2, diskGb: 300}
      zones: [us-central1-a]
      project: other-project
      serviceAccount: trainer@other-project.iam.gserviceaccount.com
      labels: {team: a}
      maxCost: 100
      notify: {webhookSecret: hook}
      policy: {maxFailures: 2, noCheckpointFor: 1h, onDemandAfter: {preemptions: 5}}
      """;

  @Test
  void aTaskWithOnlyDefaultsKeepsItsDigests() {
    assertThat(digests(PLAIN))
        .containsAllEntriesOf(pinned("c5e87be345c31d97", "22644662e9843c8e", "a339960aa3264a7e"));
  }

  @Test
  void keepingNothingIsWhatThatTaskDidThen() {
    assertThat(digests(PLAIN + "checkpoints: false")).isEqualTo(digests(PLAIN));
  }

  @Test
  void aTaskThatSetsEveryKindOfKeyKeepsThemToo() {
    assertThat(digests(FULL))
        .containsAllEntriesOf(pinned("7c964d8f364cf09a", "d3d65e4e6f89a17e", "7a8731029ed9d00a"));
  }

  @Test
  void soDoThoseOfTheOtherBackends() {
    String task = "{name: t, command: run, zones: [us-central1-a], %s}";
    assertThat(digests(task.formatted("tpu: {acceleratorType: v5litepod-16}")))
        .containsEntry("machines", "3c2c39fa955eadbd");
    assertThat(digests(task.formatted("batch: {machineType: n2-standard-4}")))
        .containsEntry("machines", "8aae61fa7b026b8d");
  }

  @Test
  void writingTheOldDefaultsIsAChangeToATaskOfToday() {
    TaskSpec own = spec(PLAIN + "policy: {onDemandAfter: {preemptions: 3, noCapacityFor: 30m}}");
    Map<String, String> stored = SettingsDigests.of(spec(PLAIN), "sum");

    assertThat(SettingsDigests.like(stored, spec(PLAIN), "sum")).contains(stored);
    assertThat(SettingsDigests.like(stored, own, "sum").orElseThrow().get("policy"))
        .isNotEqualTo(stored.get("policy"));
  }

  @Test
  void thoseOfALaterReleaseCannotBeCompared() {
    assertThat(SettingsDigests.like(Map.of("version", "3"), spec(PLAIN), "sum")).isEmpty();
  }

  private static Map<String, String> pinned(String settings, String machines, String policy) {
    return Map.of("settings", settings, "code", "sum", "machines", machines, "policy", policy);
  }

  /** As they are compared with those of version 1, which may lack its number. */
  private static Map<String, String> digests(String text) {
    return SettingsDigests.like(Map.of(), spec(text), "sum").orElseThrow();
  }

  private static TaskSpec spec(String text) {
    return TaskFile.parse(TaskDocument.of("t.yaml", text, List.of()));
  }
}
