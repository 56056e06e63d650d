package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.backend.Unit;
import dev.respot.cloud.Json;
import dev.respot.localcloud.Ready;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Google's own client against the local cloud. RESPOT_GCLOUD is the path of gcloud. */
@EnabledIfEnvironmentVariable(named = "RESPOT_GCLOUD", matches = ".+")
class GcloudIT {
  @TempDir Path folder;

  @Test
  void describesATasksVm() throws Exception {
    try (Rig rig = Rig.start(folder)) {
      rig.submit(rig.shellTask("seen", "sleep 600"));
      Unit unit = rig.awaitRunning("seen", 1);

      JsonNode vm = Json.MAPPER.readTree(gcloud(rig, unit, "describe", "--format=json"));

      assertThat(vm.path("id").asText()).isEqualTo(unit.machineId());
      assertThat(vm.path("status").asText()).isEqualTo("RUNNING");
      assertThat(vm.at("/scheduling/provisioningModel").asText()).isEqualTo("SPOT");
      assertThat(vm.at("/labels/respot-task").asText()).isEqualTo("seen");
      assertThat(rig.status("seen").get("state").asText()).isEqualTo("RUNNING");
    }
  }

  @Test
  void aStopPausesTheTask() throws Exception {
    try (Rig rig = Rig.start(folder)) {
      rig.submit(rig.trainerTask("stopped", 2));

      gcloud(rig, rig.awaitCheckpoint("stopped", 1), "stop");

      rig.awaitRest("stopped", TaskState.PAUSED);
      assertThat(rig.attempts("stopped", "reason")).containsExactly("STOPPED");
      assertThat(rig.inserts()).hasSize(1);
    }
  }

  @Test
  void aMaintenanceDrillRelaunchesTheTaskFromItsCheckpoint() throws Exception {
    try (Rig rig = Rig.start(folder)) {
      rig.submit(rig.trainerTask("drilled", 2));

      // Otherwise gcloud ends by reading the VM, which a preemption deletes within a second here.
      gcloud(rig, rig.awaitCheckpoint("drilled", 1), "simulate-maintenance-event", "--async");

      rig.awaitRest("drilled", TaskState.SUCCEEDED);
      assertThat(rig.attempts("drilled", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
      assertThat(rig.status("drilled").at("/attempts/1/resumedFromStep").asLong()).isPositive();
    }
  }

  @Test
  void sshIsHandedOverAndReachesTheVmsAddress() throws Exception {
    try (Rig rig = Rig.start(folder)) {
      rig.submit(rig.shellTask("shell", "sleep 600"));
      Unit unit = rig.awaitRunning("shell", 1);
      // The machine has no SSH server, so this shows what gcloud would run.
      ThisHost.install(folder.resolve("work/bin/ssh"), "#!/bin/sh\necho ssh \"$@\"\n");

      String out =
          run(
              rig,
              unit,
              List.of(
                  Rig.ROOT.resolve("respot").toString(),
                  "ssh",
                  "shell",
                  "--",
                  "--plain",
                  "--command=nvidia-smi"));

      assertThat(out).startsWith("ssh ").contains("127.0.0.1", "nvidia-smi");
    }
  }

  private String gcloud(Rig rig, Unit unit, String... words)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(System.getenv("RESPOT_GCLOUD"), "compute", "instances"));
    command.addAll(List.of(words));
    command.add(unit.name());
    return run(rig, unit, command);
  }

  private String run(Rig rig, Unit unit, List<String> command)
      throws IOException, InterruptedException {
    Ready ready = Ready.read(rig.cloudFolder());
    Path out = folder.resolve("gcloud.out");
    Path err = folder.resolve("gcloud.err");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    Map<String, String> env = builder.environment();
    env.put("RESPOT_LOCAL", rig.cloudFolder().toString());
    env.put(
        "PATH",
        folder.resolve("work/bin")
            + ":"
            + Path.of(System.getenv("RESPOT_GCLOUD")).getParent()
            + ":"
            + env.get("PATH"));
    env.put("CLOUDSDK_CONFIG", folder.resolve("gcloud").toString());
    env.put("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", ready.endpoint() + "/compute/v1/");
    env.put("CLOUDSDK_AUTH_ACCESS_TOKEN", ready.ownerToken());
    env.put("CLOUDSDK_CORE_PROJECT", ready.project());
    env.put("CLOUDSDK_COMPUTE_ZONE", unit.zone().name());
    env.put("CLOUDSDK_CORE_DISABLE_PROMPTS", "true");
    // These keep gcloud on loopback.
    env.put("CLOUDSDK_CORE_CHECK_GCE_METADATA", "False");
    env.put("CLOUDSDK_CORE_DISABLE_USAGE_REPORTING", "true");
    env.put("CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK", "true");
    Process process = builder.start();
    try {
      boolean ended = process.waitFor(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS);
      assertThat(ended && process.exitValue() == 0).as(Files.readString(err)).isTrue();
      return Files.readString(out);
    } finally {
      process.destroy();
    }
  }
}
