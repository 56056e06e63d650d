package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.localcloud.LocalCloud;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spending, deleting and submitting again, through the real commands and with the real grants. */
class MoneyIT {
  private static final String PRICES = "prices={us-central1: {spot: 3600, onDemand: 7200}}";
  private static final String PIPELINE =
      """
      pipeline: p
      defaults: {vm: {machineType: e2-small}, zones: us-central1-a, workdir: .}
      tasks:
        - {name: long, command: sleep 600%s}
      """;

  @TempDir Path folder;
  @AutoClose Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  private Rig.Result as(String owner, Object... arguments) {
    Rig.Result result =
        Rig.run(
            Map.of("RESPOT_LOCAL", rig.cloudFolder().toString(), "RESPOT_OWNER", owner),
            "",
            arguments);
    assertThat(result.status()).as(result.err()).isZero();
    return result;
  }

  private Map<String, Double> spend(String by) throws IOException {
    Map<String, Double> costs = new TreeMap<>();
    for (String line :
        rig.ok("spend", "--since", "1h", "--by", by, "--json").out().lines().toList()) {
      JsonNode json = Json.MAPPER.readTree(line);
      costs.put(json.get("key").asText(), json.get("costUsd").asDouble());
    }
    return costs;
  }

  private List<ObjectInfo> objects(ObjectUri place) {
    return rig.cloud.buckets().listAll(place);
  }

  @Test
  void aDeletedTaskLeavesNothingButItsCostAndTheCodeThatAnotherHas() throws IOException {
    rig.write("code/train.sh", "echo model > model.bin");
    for (String owner : List.of("ann", "bob")) {
      Rig.Result sent =
          as(
              owner,
              "submit",
              rig.shellTask(owner + "s", "sh train.sh"),
              "--set=workdir=code",
              "--set=" + PRICES,
              "--set=checkpoints=");
      assertThat(sent.err()).contains("It may run in us-central1-a");
    }
    Stream.of("anns", "bobs").forEach(task -> rig.awaitRecord(task, TaskRecord::isSettled));
    Map<String, Double> before = spend("owner");
    assertThat(before.get("ann"))
        .isPositive()
        .isCloseTo(rig.status("anns").get("costUsd").asDouble(), within(1e-6));
    assertThat(as("bob", "status", "--mine").out()).contains("bobs").doesNotContain("anns");

    Rig.Result unasked = rig.respot("delete", "anns");
    assertThat(unasked.status()).isEqualTo(2);
    assertThat(unasked.out()).containsPattern("anns +\\d+ +[\\d.]+ KiB");
    assertThat(rig.ok("delete", "--older-than", "1h", "--yes").err()).contains("nothing to delete");
    assertThat(as("ann", "delete", "--mine", "--yes").out()).contains("Deleted 1 task.");
    assertThat(rig.ok("delete", "anns", "--yes").err()).contains("no task called anns");
    assertThat(objects(rig.paths.code())).hasSize(1);
    assertThat(rig.ok("logs", "bobs").out()).contains("exited with code 0");

    rig.ok("delete", "--all", "--yes");
    assertThat(objects(LocalCloud.DEPLOYMENT.machinesBucket())).isEmpty();
    assertThat(objects(LocalCloud.DEPLOYMENT.checkpointBucket())).isEmpty();
    assertThat(spend("owner")).isEqualTo(before);
    assertThat(spend("label:team")).containsOnlyKeys("null");
  }

  @Test
  void onlyARealChangeOfCodeThreatensARunningTaskAndItIsNamed() {
    rig.write("work/train.py", "one");
    rig.write("work/README.md", "one");
    Path file = rig.write("work/p.yaml", PIPELINE.formatted(""));
    rig.submit(file);
    rig.awaitRunning("long", 1);
    TaskId first = rig.record("long").id();

    rig.write("work/lib/__pycache__/a.cpython-312.pyc", "x");
    rig.write("work/.DS_Store", "x");
    assertThat(rig.ok("submit", file).out()).contains("0 tasks will run");

    rig.write("work/README.md", "two");
    Rig.Result refused = rig.respot("submit", file);
    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err())
        .contains("long: its code (README.md) changed", "--restart", "--keep-running");
    assertThat(rig.ok("submit", file, "--keep-running").out()).contains("Leaving as they are");

    rig.write("work/p.yaml", PIPELINE.formatted(", code: '*.pie'"));
    assertThat(rig.respot("submit", file).err()).contains("p.yaml:4", "'*.pie' matches no file");
    rig.write("work/p.yaml", PIPELINE.formatted(", code: '*.py'"));
    assertThat(rig.ok("submit", file).out()).contains("0 tasks will run");
    assertThat(rig.record("long").id()).isEqualTo(first);

    rig.write("work/lib/new.py", "");
    assertThat(rig.ok("submit", file, "--restart").out()).contains("its code (lib/new.py) changed");
    assertThat(rig.record("long").id()).isNotEqualTo(first);
  }

  @Test
  void doctorTellsOfABucketThatMakesAMirrorDear() {
    Path file = rig.shellTask("t", "true");

    assertThat(
            rig.ok(
                    "doctor",
                    file,
                    "--set=checkpoints={uri: 'gs://soft-delete-versioned-nearline/t', localDir: out}")
                .out())
        .contains("for 7d more", "--no-versioning", "at least 30 days");
    assertThat(rig.ok("doctor", file).out()).doesNotContain("buckets update");
  }
}
