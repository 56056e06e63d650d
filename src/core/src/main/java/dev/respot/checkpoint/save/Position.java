package dev.respot.checkpoint.save;

import java.time.Instant;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How far training had come at a save.
 *
 * @param step from inside the save, or from a name that its layout proves
 * @param epoch from inside the save
 */
public record Position(@Nullable Long step, @Nullable Long epoch, Instant savedAt) {

  /** Positive if this is further on; empty if they count nothing in common. */
  public OptionalInt compare(Position other) {
    // Epochs first, since some trainers count steps anew in each.
    int byEpoch = epoch == null || other.epoch == null ? 0 : epoch.compareTo(other.epoch);
    if (byEpoch == 0 && step != null && other.step != null) {
      return OptionalInt.of(step.compareTo(other.step));
    }
    return epoch == null || other.epoch == null ? OptionalInt.empty() : OptionalInt.of(byEpoch);
  }
}
