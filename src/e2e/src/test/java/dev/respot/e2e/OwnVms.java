package dev.respot.e2e;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Scheduling;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.localcloud.LocalCloud;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import java.util.Map;

/** Spot VMs that a user made, and that stop when they are preempted. */
record OwnVms(Rig rig) {
  static final Zone ZONE = new Zone("us-central1-a");
  static final Map<String, String> KEEP_ALIVE = Map.of("respot", "keep-alive");

  VmName create(String name, Map<String, String> labels, Map<String, String> metadata) {
    VmName vm = new VmName(LocalCloud.DEPLOYMENT.project(), ZONE, name);
    Scheduling spot =
        Scheduling.newBuilder()
            .setProvisioningModel("SPOT")
            .setPreemptible(true)
            .setOnHostMaintenance("TERMINATE")
            .setInstanceTerminationAction("STOP")
            .build();
    Instance instance =
        Instance.newBuilder()
            .setMachineType("zones/" + ZONE + "/machineTypes/e2-small")
            .setScheduling(spot)
            .build();
    rig.cloud
        .compute()
        .insert(
            Vm.wanted(vm, Capacity.SPOT, labels, metadata)
                .withDeletesItself(false)
                .withRequest(instance),
            "user@example.com",
            "");
    awaitStatus(vm, Vm.Status.RUNNING);
    return vm;
  }

  void awaitStatus(VmName vm, Vm.Status status) {
    rig.awaitThat(() -> rig.cloud.compute().get(vm).orElseThrow().status() == status);
  }

  /** Adopts a VM with edits and a checkpoint at step 4, and has it fall back after a preemption. */
  void adoptAndPreempt(String name) {
    rig.put("gs://runs/" + name + "/step-4/DONE", "ok");
    rig.ok(
        "adopt",
        name,
        "--zone",
        ZONE,
        "--allow-edits",
        "--checkpoints=gs://runs/" + name,
        "--set=checkpoints.pattern=step-{step}",
        "--set=checkpoints.marker=DONE",
        "--set=policy.onDemandAfter.preemptions=1");
    rig.awaitRunning(name, 1);
    rig.ok("preempt", name);
    rig.awaitRunning(name, 2);
  }
}
