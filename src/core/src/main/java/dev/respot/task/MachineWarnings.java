package dev.respot.task;

import java.util.List;

/** Where a task's machines will come, but may not do what was meant. */
final class MachineWarnings {
  private MachineWarnings() {}

  static List<String> of(MachineSpec machine) {
    if (machine instanceof VmSpec vms
        && vms.count() > 1
        && vms.template() == null
        && vms.hardware().series().has(MachineSeries.Trait.MANY_CARDS)) {
      return List.of(
          "vm: each %s gets one network card, so the gang has a fraction of its bandwidth; name a vm.template with the cards that Google recommends"
              .formatted(vms.hardware().machineType()));
    } else if (machine instanceof TpuSpec tpu) {
      String usual = TpuSpec.runtimeFor(tpu.acceleratorType());
      if (TpuSpec.isUsualRuntime(tpu.runtimeVersion()) && !usual.equals(tpu.runtimeVersion())) {
        return List.of(
            "tpu.runtimeVersion: %s is for other chips than %s; remove it to get %s"
                .formatted(tpu.runtimeVersion(), tpu.acceleratorType(), usual));
      }
    }
    return List.of();
  }
}
