package dev.respot.checkpoint.format;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a probe has learned of a file that is not torn.
 *
 * @param keys those of its outermost dictionary, where it is a torch.save file
 */
public record Contents(
    Format format,
    Set<String> keys,
    boolean hasOptimizer,
    @Nullable Long step,
    @Nullable Long epoch) {
  private static final List<String> STEP_KEYS =
      List.of(
          "global_step",
          "global_steps",
          "num_updates",
          "completed_steps",
          "step",
          "steps",
          "iteration",
          "iter_num",
          "iter",
          "updates",
          "batch_idx");
  private static final List<String> EPOCH_KEYS = List.of("epoch", "current_epoch", "epochs_run");

  /** How much a probe can tell. */
  public enum Format {
    /** Nothing shows whether it is whole. */
    UNKNOWN,
    JSON,
    /** Whole tensors, with names that would show an optimizer's state. */
    TENSORS,
    /** A whole container whose names were not read. */
    ARCHIVE
  }

  static Contents of(Format format) {
    return new Contents(format, Set.of(), false, null, null);
  }

  static @Nullable Long stepIn(Map<String, Long> numbers) {
    return first(STEP_KEYS, numbers);
  }

  static @Nullable Long epochIn(Map<String, Long> numbers) {
    return first(EPOCH_KEYS, numbers);
  }

  private static @Nullable Long first(List<String> keys, Map<String, Long> numbers) {
    return keys.stream().map(numbers::get).filter(Objects::nonNull).findFirst().orElse(null);
  }
}
