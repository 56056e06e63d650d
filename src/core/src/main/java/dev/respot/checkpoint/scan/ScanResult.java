package dev.respot.checkpoint.scan;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Reading;
import dev.respot.checkpoint.retention.Deletions;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a scan of a task's checkpoints found.
 *
 * @param layout null when nothing there looks like a checkpoint
 * @param rejected every checkpoint newer than {@code resume}, newest first
 * @param restore the files of {@code resume} and those that go with it
 * @param frameworkPick the uri that the framework's own auto-resume would take, when that is not
 *     {@code resume}
 * @param folder all that the next attempt's folder gets, if the scan was for that
 * @param read what the running attempt's command has read, if the scan was for that
 * @param firstSave likewise, once it has made one
 * @param pointer a file that {@code restore} lacks until it is stored
 * @param results the other work that the next attempt would find, if the scan was for a task
 * @param files likewise, what {@code download} would give
 * @param outdated likewise, what may be deleted while the task's settings and choice stay the same
 * @param storedBytes likewise, what is left in the bucket after that
 * @param uploadParts likewise, where attempts have pieces of large files
 */
@RecordBuilder
public record ScanResult(
    @Nullable String layout,
    @Nullable ResumePoint resume,
    List<Rejection> rejected,
    List<Artifact> restore,
    @Nullable String frameworkPick,
    List<FolderEntry> folder,
    Reading read,
    @Nullable FirstSave firstSave,
    Pointer.@Nullable Replacement pointer,
    Results results,
    Inventory files,
    Deletions outdated,
    long storedBytes,
    List<ObjectUri> uploadParts)
    implements ScanResultBuilder.With {
  public static final ScanResult NONE =
      ScanResultBuilder.builder()
          .rejected(List.of())
          .restore(List.of())
          .folder(List.of())
          .read(Reading.UNKNOWN)
          .results(Results.NONE)
          .files(Inventory.NONE)
          .outdated(Deletions.NONE)
          .uploadParts(List.of())
          .build();

  /** Stores the pointer, if there is one, and names it among the files to restore. */
  public ScanResult withPointerIn(ObjectStore store) {
    if (pointer == null) {
      return this;
    }
    Map<String, Artifact> files = new LinkedHashMap<>();
    restore.forEach(file -> files.put(file.path(), file));
    files.put(pointer.path(), Artifact.of(pointer.store(store), pointer.path()));
    return withPointer(null).withRestore(List.copyOf(files.values()));
  }
}
