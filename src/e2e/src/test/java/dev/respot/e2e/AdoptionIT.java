package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** VMs that the user already has. */
class AdoptionIT {
  @TempDir Path folder;
  @AutoClose Rig rig;
  OwnVms own;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
    own = new OwnVms(rig);
  }

  @Test
  void anAdoptedVmIsToldItsCheckpointSwitchedToOnDemandAndLeftWhenItShutsDown() {

    VmName vm = own.create("own", Map.of(), Map.of("team", "nlp"));
    own.adoptAndPreempt("own");

    Vm again = rig.cloud.compute().get(vm).orElseThrow();
    assertThat(again.capacity()).isEqualTo(Capacity.ON_DEMAND);
    assertThat(again.metadata())
        .isEqualTo(
            Map.of(
                "team",
                "nlp",
                "respot-resume-from",
                "gs://runs/own/step-4",
                "respot-resume-step",
                "4"));
    rig.cloud.compute().end(vm, Compute.SystemEnd.GUEST_SHUTDOWN);
    rig.awaitRest("own", TaskState.SUCCEEDED);
    assertThat(rig.attempts("own", "reason")).containsExactly("PREEMPTED", "GUEST_SHUTDOWN");
    own.awaitStatus(vm, Vm.Status.TERMINATED);
  }

  @Test
  void aLabelIsEnoughUnlessAGroupOwnsTheVmOrItsTaskWasCancelled() {
    VmName grouped =
        own.create(
            "grouped",
            OwnVms.KEEP_ALIVE,
            Map.of("created-by", "projects/1/zones/z/instanceGroupManagers/g"));
    VmName labelled = own.create("labelled", OwnVms.KEEP_ALIVE, Map.of());
    assertThat(rig.respot("adopt", "grouped", "--zone", OwnVms.ZONE).err())
        .contains("belongs to an instance group")
        .doesNotContain("adopt:1", "existingVm");
    rig.cloud.stock().setAvailable(OwnVms.ZONE, Capacity.SPOT, false);
    Stream.of(grouped, labelled)
        .forEach(vm -> rig.cloud.compute().end(vm, Compute.SystemEnd.PREEMPTED));
    rig.awaitThat(() -> rig.respot("status", "labelled").out().contains("NO_CAPACITY"));
    rig.cloud.stock().setAvailable(OwnVms.ZONE, Capacity.SPOT, true);
    rig.awaitRunning("labelled", 2);
    assertThat(rig.cloud.compute().get(labelled).orElseThrow().metadata()).isEmpty();

    rig.ok("cancel", "labelled");
    own.awaitStatus(labelled, Vm.Status.RUNNING);
    rig.cloud.compute().end(labelled, Compute.SystemEnd.PREEMPTED);
    own.awaitStatus(labelled, Vm.Status.TERMINATED);
    rig.cloud.sweep();
    rig.awaitQuiet();
    assertThat(Stream.of(grouped, labelled))
        .allMatch(vm -> rig.cloud.compute().get(vm).orElseThrow().status() == Vm.Status.TERMINATED);
    assertThat(rig.record("labelled").state()).isEqualTo(TaskState.CANCELLED);
  }
}
