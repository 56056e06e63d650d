package dev.respot.task;

import dev.respot.cloud.ObjectUri;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a task's checkpoints are, and how to judge them.
 *
 * @param layout {@code auto}, {@code custom} or a framework's name
 * @param localDir the folder that the agent uploads and restores into; null for a trainer that
 *     writes straight to the bucket
 * @param pattern for the custom layout: a checkpoint's name, with {@code {step}} for its number
 * @param required for the custom layout: files that a whole checkpoint holds
 * @param marker for the custom layout: the file that is written last
 * @param keep how many whole checkpoints to keep; null keeps them all
 * @param startFrom another run's output, used until this task has a checkpoint of its own
 * @param restore null for {@code AUTO}
 * @param exclude patterns of the files that are not kept
 * @param implied what the task's file left to respot, if anything
 * @param every how often the trainer is asked to save; null to go by measured times
 */
@RecordBuilder
public record CheckpointSpec(
    ObjectUri uri,
    String layout,
    @Nullable String localDir,
    @Nullable String pattern,
    List<String> required,
    @Nullable String marker,
    @Nullable Integer keep,
    @Nullable ObjectUri startFrom,
    @Nullable Restore restore,
    @Nullable List<String> exclude,
    @Nullable Implied implied,
    @Nullable Duration every)
    implements CheckpointSpecBuilder.With {
  public static final String AUTO = "auto";
  public static final String CUSTOM = "custom";

  /** As {@code localDir}: the whole working directory. */
  public static final String WORKDIR = ".";

  /** Stands for an implied {@code uri} until the deployment admits the task. */
  public static final ObjectUri UNPLACED = new ObjectUri("deployment", "");

  /** That of a task whose file has no {@code checkpoints}. */
  public static final CheckpointSpec DEFAULT =
      at(UNPLACED).withLocalDir(WORKDIR).withImplied(Implied.URI_AND_LOCAL_DIR);

  /** How much of {@code localDir} comes back. */
  public enum Restore {
    /** All of it, but older saves only within a budget. */
    AUTO,
    ALL,
    /** Only the chosen checkpoint, and what its framework needs with it. */
    CHOSEN
  }

  /** What respot chose. */
  public enum Implied {
    /** A folder of the task's own in the deployment's bucket. */
    URI,
    /** That, and the working directory, which comes back only with a proven checkpoint. */
    URI_AND_LOCAL_DIR
  }

  public static CheckpointSpec at(ObjectUri uri) {
    return new CheckpointSpec(
        uri.asFolder(), AUTO, null, null, List.of(), null, null, null, null, null, null, null);
  }

  /** Whether the task named no folder, so that nothing says that it can resume. */
  public boolean isAutomatic() {
    return implied == Implied.URI_AND_LOCAL_DIR;
  }
}
