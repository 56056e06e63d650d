package dev.respot.view;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.ObjectUri;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the report keeps of a manifest, which may list many thousands of files.
 *
 * @param savedAt when the last file of its checkpoint reached the bucket
 */
public record ManifestSummary(
    ObjectUri manifest, int files, long bytes, @Nullable Instant savedAt) {
  static ManifestSummary of(ObjectUri uri, Manifest manifest) {
    return new ManifestSummary(
        uri,
        manifest.artifacts().size(),
        manifest.artifacts().stream().mapToLong(Artifact::size).sum(),
        manifest.resume() == null ? null : savedAt(manifest, manifest.resume()));
  }

  /** In practice a generation is the time of the write; a user of this checks that it fits. */
  private static @Nullable Instant savedAt(Manifest manifest, ResumePoint point) {
    Stream<Artifact> inPlace =
        manifest.artifacts().stream()
            .filter(file -> (file.path() + "/").startsWith(point.path() + "/"));
    return (manifest.restore().isEmpty() ? inPlace : manifest.restore().stream())
        .map(file -> Instant.EPOCH.plus(file.generation(), ChronoUnit.MICROS))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
