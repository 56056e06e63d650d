package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A VM at one moment.
 *
 * @param deletesItself its termination action is DELETE
 * @param restartsItself Google starts it again after a host error or maintenance
 * @param request the create request, for a front end that wants to give it back
 * @param advanceNotice its metadata tells of a preemption before its shutdown begins
 */
@RecordBuilder
public record Vm(
    VmName name,
    String id,
    Status status,
    Capacity capacity,
    boolean deletesItself,
    boolean restartsItself,
    Map<String, String> labels,
    Map<String, String> metadata,
    @Nullable Object request,
    boolean advanceNotice)
    implements VmBuilder.With {
  public static final String STARTUP_SCRIPT = "startup-script";

  /** Compute's names for the states that the model has. */
  public enum Status {
    PROVISIONING,
    RUNNING,
    STOPPING,
    TERMINATED
  }

  /** A request for a VM, which has no id yet. */
  public static Vm wanted(
      VmName name, Capacity capacity, Map<String, String> labels, Map<String, String> metadata) {
    return VmBuilder.builder()
        .name(name)
        .id("")
        .status(Status.PROVISIONING)
        .capacity(capacity)
        .deletesItself(capacity == Capacity.SPOT)
        .labels(labels)
        .metadata(metadata)
        .build();
  }
}
