package dev.respot.cloudmodel;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A Compute operation at one moment.
 *
 * @param type a bare verb for a caller's request, and {@code compute.instances.X} for Google's own
 */
@RecordBuilder
public record VmOperation(
    String name,
    String type,
    VmName target,
    String targetId,
    String user,
    String requestId,
    Instant insertedAt,
    boolean done,
    Stock.@Nullable Shortage failure)
    implements VmOperationBuilder.With {
  public static final String SYSTEM = "system";

  public boolean isSystemEvent() {
    return user.equals(SYSTEM);
  }
}
