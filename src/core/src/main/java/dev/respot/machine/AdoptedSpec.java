package dev.respot.machine;

/**
 * A VM that the user already has. It starts its own work when it boots, and has no agent.
 *
 * @param allowEdits respot may set resume metadata on it, and switch it to on-demand
 */
public record AdoptedSpec(String name, boolean allowEdits) implements MachineSpec {
  public static final String BACKEND = "adopted";

  @Override
  public String backend() {
    return BACKEND;
  }

  @Override
  public String describe() {
    return "the VM " + name;
  }

  @Override
  public boolean offers(Capacity capacity) {
    return capacity == Capacity.SPOT || (capacity == Capacity.ON_DEMAND && allowEdits);
  }

  @Override
  public Devices devices() {
    return Devices.NONE;
  }

  @Override
  public String typeName() {
    return name;
  }
}
