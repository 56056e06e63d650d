package dev.respot.termination;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One stored statement about a machine: a cloud entry, or the end of an attempt on it. Several can
 * tell of one end.
 *
 * @param task null for an unmanaged machine
 * @param attempt set when this is an attempt's end, and not a cloud entry
 * @param end null when this tells of a start
 */
@RecordBuilder
public record TerminationRecord(
    Instant at,
    @Nullable String project,
    @Nullable String zone,
    @Nullable String machine,
    @Nullable String machineId,
    @Nullable String task,
    @Nullable Integer attempt,
    @Nullable Termination end)
    implements TerminationRecordBuilder.With {

  public String machineKey() {
    return machineId != null ? machineId : project + "/" + zone + "/" + machine;
  }
}
