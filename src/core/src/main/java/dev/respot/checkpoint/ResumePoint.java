package dev.respot.checkpoint;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Position;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A whole checkpoint.
 *
 * @param step null where neither the save's name nor what respot can read of it gives one
 * @param uri what a framework that reads the bucket is given; a folder's has no closing slash
 * @param path the same, relative to the checkpoints' root: the agent restores it under localDir
 * @param id names this very save, so it differs once a step is saved again or overwritten
 * @param position null in what release 0.1 stored
 * @param unchecked no format or marker could show it whole, so the trainer's stillness had to
 * @param guessed nothing proves that it is a checkpoint, so the task is never paused over it
 * @param trainer the hook's name for the one that wrote it; each counts its steps from zero
 */
@RecordBuilder
public record ResumePoint(
    @Nullable Long step,
    String uri,
    String path,
    String id,
    @Nullable Position position,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean unchecked,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean guessed,
    @Nullable String trainer)
    implements ResumePointBuilder.With {

  /** Saving the same step or epoch again is no progress. */
  public boolean isAheadOf(ResumePoint other) {
    boolean isHigher = step != null && other.step != null && step > other.step;
    if (position == null || other.position == null) {
      return (step == null || other.step == null) ? !id.equals(other.id) : isHigher;
    }
    if (Names.areOfOtherStages(path, other.path) || isOfOtherTrainer(other)) {
      return isSavedAfter(other);
    }
    OptionalInt inside = position.compare(other.position);
    if (inside.isPresent()) {
      return inside.getAsInt() > 0
          || (inside.getAsInt() == 0 && isHigher && !path.equals(other.path));
    }
    return isSavedAfter(other) && (step == null || !step.equals(other.step));
  }

  /** Whether this is another save, made later, wherever training then stood. */
  public boolean isSavedAfter(ResumePoint other) {
    return !id.equals(other.id)
        && (position == null
            || other.position == null
            || position.savedAt().isAfter(other.position.savedAt()));
  }

  public boolean isOfOtherTrainer(ResumePoint other) {
    return trainer != null && other.trainer != null && !trainer.equals(other.trainer);
  }
}
