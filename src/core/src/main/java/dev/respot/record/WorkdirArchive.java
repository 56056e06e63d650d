package dev.respot.record;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.ObjectUri;
import org.jspecify.annotations.Nullable;

/**
 * The working directory as it was at submit.
 *
 * @param contents for a pipeline: a digest of its files, without their times and without the
 *     pipeline's own file
 */
public record WorkdirArchive(ObjectUri uri, String sha256, @Nullable String contents) {

  public WorkdirArchive withContents(@Nullable String digest) {
    return new WorkdirArchive(uri, sha256, digest);
  }

  /** What says whether a task's code has changed. */
  public static String contentsOf(@Nullable WorkdirArchive snapshot) {
    return snapshot == null ? "" : requireNonNullElse(snapshot.contents, snapshot.sha256);
  }
}
