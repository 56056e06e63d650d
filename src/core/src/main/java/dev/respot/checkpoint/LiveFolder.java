package dev.respot.checkpoint;

import dev.respot.cloud.CloudFault;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a folder that an agent or the pruning may change meanwhile. A handler has no need of this,
 * since it looks again at its next wake.
 */
public final class LiveFolder {
  static final int MAX_LOOKS = 5;

  private LiveFolder() {}

  /** {@code look} must make its own listing each time. */
  public static <T extends @Nullable Object> T read(Supplier<T> look) {
    for (int looks = 1; ; looks++) {
      try {
        return look.get();
      } catch (CloudFault fault) {
        if (!fault.isStaleListing()) {
          throw fault;
        } else if (looks == MAX_LOOKS) {
          throw new CloudFault(
              fault.kind(),
              fault.getMessage() + "; the folder keeps changing, so try again",
              fault);
        }
      }
    }
  }
}
