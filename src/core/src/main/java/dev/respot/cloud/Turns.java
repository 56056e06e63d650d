package dev.respot.cloud;

import java.util.function.Supplier;

/**
 * Lets the wake-ups of one task take turns within one process. Side by side, each would do the same
 * work, and all but one would lose the race to save it. Nothing rests on this but the saving of
 * requests: compare-and-swap still decides.
 */
public interface Turns {
  Turns NONE =
      new Turns() {
        @Override
        public <T> T take(String task, Supplier<T> work) {
          return work.get();
        }
      };

  <T> T take(String task, Supplier<T> work);
}
