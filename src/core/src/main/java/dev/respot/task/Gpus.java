package dev.respot.task;

import dev.respot.cloud.BadInput;

/**
 * The GPUs of one machine.
 *
 * @param speed how much work they do in an hour, beside the task's other choices
 */
public record Gpus(Gpu model, int count, double speed) {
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
