package dev.respot.machine;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Cloud TPU slices, as queued resources.
 *
 * @param separateSlices each slice is a request of its own, so that one can be replaced alone
 */
public record TpuSpec(
    String acceleratorType,
    String runtimeVersion,
    int slices,
    boolean separateSlices,
    Network network,
    @Nullable Reservation reservation)
    implements MachineSpec {
  public static final String BACKEND = "tpu";

  /** What JAX and PyTorch need on each chip, by Google's pages of October 2026. */
  private static final Map<String, String> RUNTIMES =
      Map.of(
          "v6e",
          "v2-alpha-tpuv6e",
          "v5p",
          "v2-alpha-tpuv5",
          "v5litepod",
          "v2-alpha-tpuv5-lite",
          "v5e",
          "v2-alpha-tpuv5-lite");

  private static final String OLDER_RUNTIME = "tpu-ubuntu2204-base";

  public static String runtimeFor(String acceleratorType) {
    return RUNTIMES.getOrDefault(acceleratorType.replaceFirst("-.*", ""), OLDER_RUNTIME);
  }

  public static boolean isUsualRuntime(String version) {
    return RUNTIMES.containsValue(version) || version.equals(OLDER_RUNTIME);
  }

  public int units() {
    return separateSlices ? slices : 1;
  }

  public int slicesPerUnit() {
    return slices / units();
  }

  @Override
  public String backend() {
    return BACKEND;
  }

  @Override
  public String describe() {
    return (slices == 1 ? "" : slices + " x ") + "TPU " + acceleratorType;
  }

  @Override
  public int machines() {
    return slices;
  }

  @Override
  public boolean offers(Capacity capacity) {
    return capacity != Capacity.FLEX_START;
  }

  @Override
  public Optional<Reservation> reserved() {
    return Optional.ofNullable(reservation);
  }

  @Override
  public Devices devices() {
    return Devices.TPU;
  }

  @Override
  public String typeName() {
    return acceleratorType;
  }
}
