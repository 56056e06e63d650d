package dev.respot.backend;

import dev.respot.placement.Refusal;
import dev.respot.termination.Termination;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the cloud shows of a unit now.
 *
 * @param machineId known for an absent unit too, if the cloud remembers creating it
 * @param downHosts of a unit that is stopping: the hosts that already run nothing
 * @param end the cloud's word on why it ended
 * @param refusal the cloud's word on why it never came
 * @param granted a pending unit has left the queue, and is being built
 * @param hostIds as in {@link Unit}
 * @param error why it cannot be observed
 */
@RecordBuilder
public record UnitStatus(
    Presence presence,
    @Nullable String machineId,
    List<String> addresses,
    Set<Integer> downHosts,
    @Nullable Termination end,
    @Nullable Refusal refusal,
    boolean granted,
    @Nullable List<String> hostIds,
    @Nullable Outage outage,
    @Nullable String error)
    implements UnitStatusBuilder.With {

  /** Whether the unit is there. */
  public enum Presence {
    ABSENT,
    PENDING,
    UP,
    /** It is ending, and its processes may still write. */
    STOPPING,
    /** It runs nothing, but still exists. */
    STOPPED,
    /** The cloud did not answer, which says nothing about the unit. */
    UNOBSERVABLE
  }

  public static UnitStatus of(Presence presence) {
    return UnitStatusBuilder.builder()
        .presence(presence)
        .addresses(List.of())
        .downHosts(Set.of())
        .build();
  }

  public static UnitStatus unobservable(String error) {
    return of(Presence.UNOBSERVABLE).withError(error);
  }

  /** Pairs each unit's name with the status at the same place in the list. */
  public static Map<String, UnitStatus> byName(List<Unit> units, List<UnitStatus> unitStatuses) {
    Map<String, UnitStatus> byName = new HashMap<>();
    for (int i = 0; i < units.size(); i++) {
      byName.put(units.get(i).name(), unitStatuses.get(i));
    }
    return byName;
  }

  public boolean is(Presence other) {
    return presence == other;
  }

  /** It runs nothing. */
  public boolean isDown() {
    return is(Presence.ABSENT) || is(Presence.STOPPED);
  }

  /** The cloud shows that the request to create it arrived. */
  public boolean showsRequest() {
    return machineId != null
        || end != null
        || refusal != null
        || !(is(Presence.ABSENT) || is(Presence.UNOBSERVABLE));
  }

  /** It came, and has ended or is ending. */
  public boolean showsLossOf(Unit unit) {
    return refusal == null
        && (isDown() || is(Presence.STOPPING))
        && (unit.settled() || showsRequest());
  }
}
