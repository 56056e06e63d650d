package dev.respot.store.legacy;

import dev.respot.checkpoint.Manifest;
import dev.respot.cloud.Json;

/** Format 1 listed 5,000 files at most, and did not say when there were more. */
public final class ManifestUpgrade {
  private static final int MAX_LISTED = 5000;

  private ManifestUpgrade() {}

  public static Manifest open(byte[] bytes, Object source) {
    Manifest manifest = Json.read(bytes, Manifest.class, source);
    return !Json.isCurrent(bytes) && manifest.artifacts().size() >= MAX_LISTED
        ? manifest.withTruncated(true)
        : manifest;
  }
}
