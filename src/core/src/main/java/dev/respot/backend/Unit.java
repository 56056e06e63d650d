package dev.respot.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.placement.Placement;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What is created and lost whole. Its place and its name are intent, saved before the cloud is
 * asked.
 *
 * @param slot its place among the units of one attempt, from 0
 * @param borrowed as in {@link Shape}
 * @param settled the cloud has shown what became of the request to create it; until then a 404
 *     proves nothing
 * @param addresses one for each host
 * @param cause the earliest evidence of its end
 * @param cluster where its backend must look for it, if the project and the zone do not say
 * @param hostIds one for each host, where the cloud may put another in a host's place. Only these
 *     may train
 * @param onlyAwaitsDeletion set for a look that need not find out why it ended
 */
@RecordBuilder
public record Unit(
    String backend,
    String project,
    Zone zone,
    String name,
    int slot,
    Capacity capacity,
    Instant requestedAt,
    boolean borrowed,
    boolean settled,
    @Nullable String machineId,
    List<String> addresses,
    @Nullable Termination cause,
    @Nullable String cluster,
    @Nullable List<String> hostIds,
    @JsonIgnore boolean onlyAwaitsDeletion)
    implements UnitBuilder.With {

  public static Unit requested(
      String backend, String project, Placement placement, String name, int slot, Instant now) {
    return UnitBuilder.builder()
        .backend(backend)
        .project(project)
        .zone(placement.zone())
        .name(name)
        .slot(slot)
        .capacity(placement.capacity())
        .requestedAt(now)
        .addresses(List.of())
        .build();
  }

  /** A unit that a listing showed, of which only the place is known. */
  public static Unit listed(String backend, String project, Zone zone, String name) {
    Placement unknown = new Placement(zone, Capacity.SPOT, "", null);
    return requested(backend, project, unknown, name, 0, Instant.EPOCH).withSettled(true);
  }

  /** This unit with the hosts that it is seen to have, now that it is up. */
  public Unit withHostsOf(UnitStatus up) {
    return withAddresses(up.addresses()).withHostIds(up.hostIds());
  }

  public int hosts() {
    return Math.max(1, addresses.size());
  }

  /** The same for every repeat of one call, so that the cloud can ignore repeats. */
  public String requestId(String verb) {
    String intent = String.join("/", project, zone.name(), name, requestedAt.toString(), verb);
    return UUID.nameUUIDFromBytes(intent.getBytes(UTF_8)).toString();
  }

  /** Evidence counts only if its machine and its time fit this unit. */
  public boolean fits(MachineEvent event) {
    String machine = requireNonNullElse(event.machine(), "");
    // The nodes of a unit that has several are named after it, with a number.
    return (machine.equals(name) || (!borrowed && machine.startsWith(name + "-")))
        && agrees(zone.name(), event.zone())
        && agrees(project, event.project())
        && agrees(machineId, event.machineId())
        && event.at() != null
        && !event.at().isBefore(requestedAt.truncatedTo(ChronoUnit.MILLIS));
  }

  /** This unit with the earlier of its cause and the given one. */
  public Unit withEvidence(@Nullable Termination end) {
    boolean earlier =
        end != null
            && end.reason() != Reason.UNKNOWN
            && (cause == null || Termination.FIRST_CAUSE.compare(end, cause) < 0);
    return earlier ? withCause(end) : this;
  }

  private static boolean agrees(@Nullable String ours, @Nullable String theirs) {
    return ours == null || theirs == null || ours.equals(theirs);
  }
}
