package dev.respot.checkpoint;

import dev.respot.checkpoint.mirror.Reading;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a survey of a task's checkpoints found.
 *
 * @param layout null when nothing there looks like a checkpoint
 * @param rejected every checkpoint newer than {@code resume}, newest first
 * @param restore the files of {@code resume} and those that go with it
 * @param frameworkPick the uri that the framework's own auto-resume would take, when that is not
 *     {@code resume}
 * @param folder all that the next attempt's folder gets, if the survey was for that
 * @param read what the running attempt's command has read, if the survey was for that
 * @param firstSave likewise, once it has made one
 */
@RecordBuilder
public record Findings(
    @Nullable String layout,
    @Nullable ResumePoint resume,
    List<Rejection> rejected,
    List<Artifact> restore,
    @Nullable String frameworkPick,
    List<FolderEntry> folder,
    Reading read,
    @Nullable FirstSave firstSave)
    implements FindingsBuilder.With {
  public static final Findings NONE = new Findings(null, null, List.of(), List.of(), null);

  public Findings(
      @Nullable String layout,
      @Nullable ResumePoint resume,
      List<Rejection> rejected,
      List<Artifact> restore,
      @Nullable String frameworkPick) {
    this(layout, resume, rejected, restore, frameworkPick, List.of(), Reading.UNKNOWN, null);
  }
}
