package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.backend.Unit;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One VM's life, with the real agent and real trainers. */
class RecoveryIT {
  @TempDir Path folder;
  Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  @AfterEach
  void nothingWasDeniedOrLeft() throws IOException {
    List<Vm> left = rig.cloud.compute().all();
    rig.close();
    assertThat(rig.cloud.access().denials()).isEmpty();
    assertThat(left).isEmpty();
  }

  @Test
  void aTrainerThatSavesAndExitsZeroOnSigtermIsResumed() {
    Path task = rig.trainerTask("polite", 2);
    rig.write(
        "train.py",
        """
        import os, pathlib, signal, sys, time
        def save(*_):
            time.sleep(0.5)
            pathlib.Path("out/step-7").mkdir(parents=True)
            pathlib.Path("out/step-7/DONE").write_text("ok")
            sys.exit(0)
        if os.environ["RESPOT_ATTEMPT"] == "1":
            signal.signal(signal.SIGTERM, save)
            print("armed")
            time.sleep(600)
        print(sys.argv[1:], open(sys.argv[2] + "/DONE").read(), os.environ["RESPOT_MANIFEST"])
        """);
    // Under a shell that dies at once, the trainer must still get to finish its save.
    rig.submit(task, "command=true; python3 train.py \"$@\"; echo over");
    rig.awaitLog("polite", "armed");
    rig.awaitRunning("polite", 1);
    rig.ok("preempt", "polite");

    rig.ok("wait", "polite");
    assertThat(rig.attempts("polite", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
    assertThat(rig.attempts("polite", "resumedFromStep")).containsExactly("null", "7");
    assertThat(rig.ok("logs", "polite").out())
        .contains("'--step=7'] ok gs://respot-local-respot-machines/manifests/polite/");
  }

  @Test
  void aCommandThatExitsOneFailsAfterOneAttemptAndItsLogSaysWhy() {
    rig.submit(rig.shellTask("buggy", "echo 'KeyError: learning_rate' >&2; exit 1"));

    assertThat(rig.respot("wait", "buggy").status()).isEqualTo(1);
    assertThat(rig.attempts("buggy", "reason")).containsExactly("COMMAND_FAILED");
    assertThat(rig.ok("logs", "buggy").out())
        .contains("KeyError: learning_rate", "exited with code 1");
    assertThat(rig.ok("status", "buggy").out())
        .contains("FAILED", "exited with code 1", "  KeyError: learning_rate");
  }

  @Test
  void setupRunsOnceForAMachineThatIsReusedForARerun() {
    rig.submit(
        rig.shellTask("rerun", "cat marks; test $RESPOT_ATTEMPT = 2"),
        "setup=echo set-up >>marks",
        "policy.maxFailures=1");

    rig.ok("wait", "rerun");
    assertThat(rig.attempts("rerun", "reason")).containsExactly("COMMAND_FAILED", "SUCCEEDED");
    assertThat(rig.inserts()).hasSize(1);
    assertThat(rig.ok("logs", "rerun", "--attempt=2").out()).containsOnlyOnce("set-up");
  }

  @Test
  void outOfMemoryNeedsEvidenceAndMovesToTheNextMachineType() {
    rig.submit(
        rig.shellTask(
            "hungry",
            "[ $RESPOT_ATTEMPT = 2 ] || { echo 'torch.OutOfMemoryError: CUDA out of memory.'; exit 1; }"),
        "vm.largerMachineTypes=[e2-highmem-8]");
    rig.submit(rig.shellTask("killed", "kill -KILL $$"));

    rig.awaitRest("hungry", TaskState.SUCCEEDED);
    rig.awaitRest("killed", TaskState.FAILED);
    assertThat(rig.attempts("hungry", "reason")).containsExactly("OUT_OF_MEMORY", "SUCCEEDED");
    assertThat(rig.attempts("hungry", "machineType")).containsExactly("e2-small", "e2-highmem-8");
    assertThat(rig.attempts("killed", "reason")).containsExactly("COMMAND_FAILED");
    assertThat(rig.attempts("killed", "exitCode")).containsExactly("137");
  }

  @Test
  void aTaskWithNoCapacityFallsBackOnDemandAfterItsWait() {
    rig.cloud.stock().setAvailable(new Zone("us-central1-a"), Capacity.SPOT, false);
    rig.submit(rig.shellTask("dry", "true"), "policy.onDemandAfter.noCapacityFor=1s");

    rig.ok("wait", "dry");
    assertThat(rig.attempts("dry", "capacity")).containsExactly("ON_DEMAND");
    assertThat(rig.status("dry").get("refusedLaunches").findValuesAsText("reason"))
        .containsOnly("NO_CAPACITY");
  }

  @Test
  void aPersonsStopPausesTheTaskAndResumeGoesOnFromItsCheckpoint() throws IOException {
    rig.submit(rig.trainerTask("stopped", 2));
    rig.cloud.compute().stop(VmName.of(rig.awaitCheckpoint("stopped", 1)), "user@example.com");

    assertThat(rig.awaitRest("stopped", TaskState.PAUSED).note())
        .contains("stopped by a person, user@example.com");
    long step = rig.json("manifest", "stopped").at("/resume/step").asLong();
    rig.ok("resume", "stopped");
    rig.ok("wait", "stopped");
    assertThat(rig.attempts("stopped", "resumedFromStep"))
        .containsExactly("null", Long.toString(step));
    assertThat(rig.json("terminations", "--task=stopped").findValuesAsText("reason"))
        .containsExactly("STOPPED", "SUCCEEDED");

    rig.ok("download", "stopped", folder.resolve("fetched"));
    assertThat(folder.resolve("fetched/step-" + (step + 1) + "/weights"))
        .hasContent(Long.toString(step + 1));
    assertThat(Files.readString(folder.resolve("fetched/respot-logs/0/00000.log")))
        .contains("from " + step);
  }

  @Test
  void aRebootedMachineDoesNotStartItsCommandAgain() {
    Path starts = folder.resolve("starts");
    rig.submit(
        rig.shellTask(
            "reset",
            "echo $RESPOT_ATTEMPT >>" + starts + "; [ $RESPOT_ATTEMPT = 2 ] || sleep 600"));
    rig.cloud.compute().reset(VmName.of(rig.awaitRunning("reset", 1)), "user@example.com");

    rig.ok("wait", "reset");
    assertThat(starts).hasContent("1\n2");
    assertThat(rig.attempts("reset", "reason")).containsExactly("GUEST_SHUTDOWN", "SUCCEEDED");
  }

  @Test
  void aLiveNameIsRefusedAndACancelledOneIsFreeAgain() {
    Path task = rig.shellTask("twice", "sleep 600");
    rig.submit(task);

    Rig.Result again = rig.respot("submit", task);
    assertThat(again.status()).isEqualTo(2);
    assertThat(again.err()).contains("task twice already exists", "respot cancel twice");
    rig.awaitRunning("twice", 1);
    assertThat(rig.ok("cancel", "twice").out()).contains("CANCELLED");
    assertThat(rig.attempts("twice", "reason")).containsExactly("CANCELLED");
    rig.submit(task, "command=true");
    rig.ok("wait", "twice");
    assertThat(rig.attempts("twice", "reason")).containsExactly("SUCCEEDED");
    assertThat(rig.ok("status").out()).containsOnlyOnce("twice");
  }

  @Test
  void aReplayedPreemptionRelaunchesATaskWhoseVmStoppedSilently() throws IOException {
    Path real = Rig.ROOT.resolve("../shared/events/01-preempted-2025.json");
    Path sample = Files.exists(real) ? real : Rig.ROOT.resolve("events/preempted.json");
    assertThat(rig.ok("replay", sample).out())
        .contains("PREEMPTED", "recorded for an unmanaged machine");
    assertThat(rig.json("terminations"))
        .singleElement()
        .matches(end -> end.get("task").isNull() && end.get("reason").asText().equals("PREEMPTED"));

    rig.submit(rig.trainerTask("silent", 2));
    Unit unit = rig.awaitCheckpoint("silent", 1);
    rig.cloud.compute().stopSilently(VmName.of(unit));
    ObjectNode event = (ObjectNode) Json.MAPPER.readTree(sample.toFile());
    event.withObject("/protoPayload").put("resourceName", VmName.of(unit).toString());
    event
        .withObject("/resource/labels")
        .put("project_id", unit.project())
        .put("zone", unit.zone().name())
        .put("instance_id", unit.machineId());
    Path old = rig.write("old.json", event.toString());
    Path fresh =
        rig.write("fresh.json", event.put("timestamp", Instant.now().toString()).toString());

    assertThat(rig.ok("replay", "--dry-run", old).out())
        .contains("would leave task silent as it is");
    assertThat(rig.ok("replay", "--dry-run", fresh).out())
        .contains("Requesting a2-highgpu-1g. Spot in us-central1-b");
    rig.ok("replay", old);
    assertThat(rig.record("silent").attempt().end()).isNull();
    rig.ok("replay", fresh);
    rig.ok("wait", "silent");
    assertThat(rig.attempts("silent", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
  }

  @Test
  void withEveryEventLostTheSweepStillRecoversTheTask() {
    rig.cloud.broker().lose((topic, message) -> topic == Topic.EVENTS);
    rig.submit(rig.trainerTask("deaf", 2));
    rig.cloud.compute().end(VmName.of(rig.awaitRunning("deaf", 1)), Compute.SystemEnd.HOST_ERROR);

    rig.ok("wait", "deaf");
    assertThat(rig.attempts("deaf", "reason")).containsExactly("HOST_ERROR", "SUCCEEDED");
  }
}
