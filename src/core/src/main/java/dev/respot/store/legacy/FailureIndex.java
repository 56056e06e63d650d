package dev.respot.store.legacy;

import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import java.util.List;

/** Format 2 listed every failure under {@code failed/}, where it stays for 400 days. */
public final class FailureIndex {
  private FailureIndex() {}

  public static ObjectUri folder(Paths paths) {
    return paths.deployment().stateBucket().resolve("failed/");
  }

  public static List<String> names(ObjectStore store, Paths paths) {
    return store.listAll(folder(paths)).stream().map(entry -> entry.uri().lastPart()).toList();
  }
}
