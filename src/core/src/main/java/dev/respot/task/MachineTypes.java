package dev.respot.task;

/** What a machine type's name tells about how it can be scheduled; see {@link MachineSeries}. */
public final class MachineTypes {
  private MachineTypes() {}

  /** Whether Google can move such a VM to another host while it runs, given no GPUs. */
  public static boolean canMigrate(String type) {
    return !MachineSeries.of(type).has(MachineSeries.Trait.IMMOVABLE);
  }

  public static boolean isArm(String type) {
    return MachineSeries.of(type).has(MachineSeries.Trait.ARM);
  }
}
