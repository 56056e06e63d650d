package dev.respot.checkpoint;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import org.jspecify.annotations.Nullable;

/**
 * One surviving file.
 *
 * @param path where it belongs, relative to the checkpoints' root
 * @param uri the object that holds these very bytes
 */
public record Artifact(
    String path, ObjectUri uri, long size, long generation, @Nullable String crc32c) {
  public static Artifact of(Copy copy, String path) {
    return of(path, copy.object());
  }

  public static Artifact of(String path, ObjectInfo object) {
    return new Artifact(path, object.uri(), object.size(), object.generation(), object.crc32c());
  }
}
