package dev.respot.sim;

import dev.respot.cloudmodel.Vm;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Task files of every kind that the simulation runs. */
final class RandomTasks {
  private static final List<String> MACHINES =
      List.of(
          "vm: {machineType: e2-small}",
          "vm: {machineType: e2-small}",
          "vm: {machineType: e2-standard-2, largerMachineTypes: [e2-standard-4]}",
          "vm: {machineType: e2-small, count: 2}",
          "vm: {machineType: e2-small, count: 3}",
          "tpu: {acceleratorType: v4-16, runtimeVersion: r}",
          "tpu: {acceleratorType: v4-16, runtimeVersion: r, slices: 2}",
          "vm: {gpus: [L4, A100-80GB]}",
          "vm: {gpus: L4, count: 2}",
          "batch: {machineType: e2-small}",
          "gke: {cluster: c, machineType: e2-small, count: 3}\nimage: i",
          "gke: {cluster: c, machineType: ct6e-standard-4t, topology: 2x2, count: 2, pathways: true}\nimage: i",
          "existingVm");
  private static final String PLAN =
      """
      deadline: 80m
      work: 2m
      changeover: 90s
      """;
  private static final String PRICES =
      "prices: {us-central1-a: {spot: 1, onDemand: 9}, us-central1-b: {spot: 7, onDemand: 9}, us-east4: {spot: 3, onDemand: 9}}";

  private RandomTasks() {}

  /** For an existing VM, this also makes the VM. */
  static String next(String name, String folder, World world, Installation installation) {
    SeededRandom random = world.random;
    String machine = random.pick(MACHINES);
    List<String> policy =
        new ArrayList<>(List.of("maxFaults: 1000", "maxPreemptionsWithoutProgress: 1000"));
    policy.add("onStop: " + random.pick(List.of("pause", "relaunch")));
    if (machine.equals("existingVm") && world.installations.indexOf(installation) == 0) {
      Vm vm = world.createOwnVm(name, Map.of());
      return "name: %s\nexistingVm: {name: %s, allowEdits: %s}\nzones: %s\npolicy: {%s}"
          .formatted(
              name, name, random.random.nextBoolean(), vm.name().zone(), String.join(", ", policy));
    }
    boolean isOpen = machine.contains("gpus");
    boolean planned = random.random.nextInt(5) == 0;
    policy.add("maxFailures: " + random.random.nextInt(3));
    if (!planned) {
      policy.add(
          random.pick(
              List.of(
                  "capacity: spot",
                  "onDemandAfter: {preemptions: 2}",
                  "onDemandAfter: {preemptions: 5, noCapacityFor: 3m}")));
    }
    String peers = random.pick(List.of("crash", "wait"));
    boolean isPathways = machine.contains("pathways");
    if ((isPathways || machine.matches(".*(count|slices).*")) && random.random.nextBoolean()) {
      policy.add(
          "elastic: {waitLimit: 4m, maxFailedPauses: 2, keepRunning: "
              + (isPathways || random.random.nextBoolean())
              + "}");
    }
    String bug = random.pick(List.of("''", "''", "''", "''", "''", "1", "OOM"));
    boolean prunes = folder.endsWith(name) && random.random.nextInt(3) == 0;
    boolean isMirrored =
        machine.matches("(vm|batch): (?!.*count).*")
            && folder.endsWith(name)
            && random.fires(Fault.MIRRORED_FOLDER);
    return """
        name: %s
        command: [train]
        env: {STEP_SECONDS: 30, STEPS: %d, PEERS: %s, BUG: %s, BUG_AT: 2, BUG_UNTIL: %d, KEEP: %s}
        %s
        %s
        checkpoints: {uri: "%s", pattern: "step-{step}", marker: DONE%s%s}
        resume: {args: ["{step}"]}
        policy: {%s}
        %s"""
        .formatted(
            name,
            2 + random.random.nextInt(3),
            peers,
            bug,
            1 + random.random.nextInt(4),
            prunes ? "one" : "all",
            machine.equals("existingVm") ? MACHINES.get(0) : machine,
            isOpen ? "regions: us" : "zones: " + World.ZONES,
            folder,
            prunes ? ", keep: 1" : "",
            isMirrored ? ", localDir: out" : "",
            String.join(", ", policy),
            planned ? PLAN + (isOpen ? "" : PRICES) : "");
  }
}
