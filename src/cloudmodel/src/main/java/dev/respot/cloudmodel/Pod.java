package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A JobSet's pod at one moment.
 *
 * @param node null until it is scheduled
 * @param shortage why it is not
 * @param troubleAt when its {@code trouble} began
 */
@RecordBuilder
public record Pod(
    JobSetRequest set,
    JobSetRequest.Group group,
    int job,
    int index,
    String name,
    Instant createdAt,
    boolean hasFinalizer,
    @Nullable String node,
    Stock.@Nullable Shortage shortage,
    @Nullable Trouble trouble,
    @Nullable Instant troubleAt,
    @Nullable Instant deletedAt,
    @Nullable Instant stoppedAt)
    implements PodBuilder.With {

  /** What can end a pod, besides a delete. */
  public enum Trouble {
    /** The kubelet tells of this only once the pod has stopped. */
    NODE_SHUTDOWN,
    NODE_GONE,
    DRAIN,
    HIGHER_PRIORITY,
    OUT_OF_MEMORY
  }

  public boolean isRunning() {
    return node != null && set.isPullable() && stoppedAt == null;
  }

  /** It runs, and nothing has begun to end it. */
  public boolean isHealthy() {
    return isRunning() && trouble == null && deletedAt == null;
  }

  public boolean isOnSpot() {
    return group.takesMachines() && set.capacity() == Capacity.SPOT;
  }

  /** The trouble that its status shows. */
  public Optional<Trouble> shownTrouble() {
    return Optional.ofNullable(trouble)
        .filter(it -> it != Trouble.NODE_SHUTDOWN || stoppedAt != null);
  }
}
