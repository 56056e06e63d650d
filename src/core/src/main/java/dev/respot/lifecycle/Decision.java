package dev.respot.lifecycle;

import dev.respot.backend.Shape;
import dev.respot.decide.Decider;
import dev.respot.decide.phase.Pass;
import dev.respot.decide.phase.Phase;
import dev.respot.task.Timings;

/**
 * Forwards to the decisions.
 *
 * @deprecated see {@link Decider}
 */
@Deprecated
public final class Decision {
  /** What a decision depends on besides the task and the world. */
  public record Setting(String deploymentId, Shape shape, Timings timings) {}

  private Decision() {}

  public static boolean needsSurvey(TaskRecord record, Observation seen, Timings timings) {
    return Phase.of(record).needsSurvey(seen, timings);
  }

  /** A caller that does not look at the folder's claims vouches for the folder. */
  public static TaskRecord decide(TaskRecord before, Observation seen, Setting setting) {
    TaskRecord record = seen.folder() == null ? before.withFolderUnchecked(false) : before;
    return Decider.decide(
        record, new Pass(seen, setting.deploymentId, setting.shape, setting.timings));
  }
}
