package dev.respot.observation;

import static java.util.Objects.requireNonNullElse;

import dev.respot.record.Slot;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one pass saw of the things that a task waits for.
 *
 * @param passed as in {@link Gate}
 * @param slots present when the task needs one, or is taking or leaving one
 * @param inputs as in {@link Gate.Membership}; present when nothing else holds the task
 */
public record GateView(int passed, @Nullable Slots slots, @Nullable String inputs) {
  public static final GateView NONE = new GateView(0, null, null);

  /**
   * A pipeline's slots.
   *
   * @param limit null if it has no maxRunning
   * @param taken by index
   * @param abandoned one of those, which its task no longer has
   */
  public record Slots(
      String pipeline,
      @Nullable Integer limit,
      Map<Integer, Slot> taken,
      @Nullable Slot abandoned) {
    public boolean show(Slot slot) {
      return slot.isSameHold(taken.get(slot.index()));
    }

    /** After the limit is lowered, slots above it count until they are left. */
    public List<Integer> free() {
      int most = requireNonNullElse(limit, 0);
      return IntStream.range(0, most)
          .filter(index -> !taken.containsKey(index))
          .limit(Math.max(0, most - taken.size()))
          .boxed()
          .toList();
    }
  }
}
