package dev.respot.checkpoint.scan;

import dev.respot.cloud.CloudFault;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a folder that a trainer or the pruning may change meanwhile. */
final class LiveFolder {
  static final int MAX_LOOKS = 5;

  private LiveFolder() {}

  /** {@code look} must make its own listing each time. */
  static <T extends @Nullable Object> T read(Supplier<T> look) {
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
