package dev.respot.checkpoint.retention;

import dev.respot.cloud.ObjectInfo;
import java.util.List;
import java.util.stream.Stream;

/**
 * What is to leave the bucket. Each list may go side by side, and only after the one before it.
 *
 * @param markers a save that has lost its marker is not taken for whole while the rest goes
 * @param notes the states, which are the evidence that the files may go
 */
public record Deletions(List<ObjectInfo> markers, List<ObjectInfo> files, List<ObjectInfo> notes) {
  public static final Deletions NONE = new Deletions(List.of(), List.of(), List.of());

  public List<List<ObjectInfo>> stages() {
    return List.of(markers, files, notes);
  }

  public Stream<ObjectInfo> all() {
    return stages().stream().flatMap(List::stream);
  }
}
