package dev.respot.record;

import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A task's hold on one of its pipeline's maxRunning slots. Each slot is an object that holds its
 * owner's token. A token is saved in the record before it is written there, and is never used again
 * once the record has let it go, so anyone may remove one that its record no longer has.
 */
@RecordBuilder
public record Slot(String pipeline, int index, String task, String token, Stage stage)
    implements SlotBuilder.With {
  public enum Stage {
    /** It is trying for the slot, which another task may get first. */
    CLAIMED,
    HELD,
    /** It has let the slot go, and has yet to see it free. */
    LEAVING
  }

  public boolean isSameHold(@Nullable Slot other) {
    return other != null && token.equals(other.token);
  }
}
