package dev.respot.checkpoint;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.termination.Reason;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What survived an attempt, the checkpoint to resume from, and why newer ones were refused.
 *
 * @param attempt the attempt that ended, or that starts from this manifest
 * @param reason why that attempt ended; null in the manifest that an attempt starts from
 * @param restore the files of {@code resume}, and those that its framework needs with it
 * @param artifacts the surviving files below the checkpoints' root
 * @param logs the attempt's logs
 * @param folder what the agent restores, in the manifest that an attempt starts from
 * @param truncated there were more files than {@code artifacts} lists
 * @param outputs of an attempt that succeeded, by their paths in the working directory
 */
@RecordBuilder
public record Manifest(
    String task,
    int attempt,
    @Nullable Reason reason,
    @Nullable String layout,
    @Nullable ResumePoint resume,
    List<Rejection> rejected,
    List<Artifact> restore,
    List<Artifact> artifacts,
    List<Artifact> logs,
    @Nullable List<FolderEntry> folder,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean truncated,
    @Nullable List<Artifact> outputs)
    implements ManifestBuilder.With {}
