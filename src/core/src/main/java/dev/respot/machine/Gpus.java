package dev.respot.machine;

import dev.respot.base.BadInput;
import java.util.Map;
import java.util.Optional;

/**
 * The GPUs of one machine.
 *
 * @param speed how much work they do in an hour, beside the task's other choices
 */
public record Gpus(Gpu model, int count, double speed) {
  /** In each pattern, the group is the number in the type's name. */
  private static final Map<String, Gpu> BUILT_IN =
      Map.of(
          "g2-standard-(\\d{1,4})", Gpu.L4,
          "g4-standard-(\\d{1,4})", Gpu.RTX_PRO_6000,
          "a2-(?:high|mega)gpu-(\\d{1,4})g", Gpu.A100,
          "a2-ultragpu-(\\d{1,4})g", Gpu.A100_80GB,
          "a3-(?:high|edge)gpu-(\\d{1,4})g", Gpu.H100,
          "a3-megagpu-(\\d{1,4})g", Gpu.H100_MEGA,
          "a3-ultragpu-(\\d{1,4})g", Gpu.H200,
          "a4-highgpu-(\\d{1,4})g", Gpu.B200);

  /** What that machine type comes with, where there is no catalog to ask. */
  public static Optional<Gpus> builtInto(String machineType) {
    return BUILT_IN.entrySet().stream()
        .filter(row -> machineType.matches(row.getKey()))
        .findFirst()
        .map(
            row -> {
              int size = Integer.parseInt(machineType.replaceFirst(row.getKey(), "$1"));
              int count =
                  switch (row.getValue()) {
                    case L4 -> size % 24 == 0 ? size / 12 : 1;
                    case RTX_PRO_6000 -> Math.max(1, size / 48);
                    default -> size;
                  };
              return new Gpus(row.getValue(), count, 1);
            });
  }

  /** Reads {@code L4} or {@code A100:8}. */
  public static Gpus parse(String text) {
    String[] parts = text.strip().split("\\s*:\\s*", 2);
    if (parts.length == 2 && !parts[1].matches("[1-9]\\d?")) {
      throw new BadInput(
          "'%s' does not end in a count from 1 to 99; write it like A100:8".formatted(text));
    }
    return new Gpus(Gpu.parse(parts[0]), parts.length == 2 ? Integer.parseInt(parts[1]) : 1, 1);
  }

  public String words() {
    return model.words() + (count == 1 ? "" : ":" + count);
  }
}
