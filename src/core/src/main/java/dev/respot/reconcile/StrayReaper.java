package dev.respot.reconcile;

import dev.respot.backend.Backend;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.ports.Ports;
import dev.respot.record.TaskRecord;
import dev.respot.store.TaskIndex;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Removes what no record accounts for: stray units, and settled tasks' index entries. */
record StrayReaper(Ports ports, TaskIndex index) {

  /**
   * Acts on what the sweep listed. The record was loaded after that listing, and intent is saved
   * before anything is created, so a listed unit that the record lacks is truly a stray.
   */
  void reap(Command.Wake wake, @Nullable TaskRecord record) {
    Set<String> known =
        record == null
            ? Set.of()
            : record.units().stream().map(Unit::name).collect(Collectors.toSet());
    List<Unit> strays =
        wake.owned().stream()
            .filter(unit -> !known.contains(unit.name()) && isNamedFor(unit, wake.task()))
            .toList();
    ports.fanout().each(strays, unit -> release(unit, wake.task()));
    if (record == null || record.isSettled()) {
      if (record != null && !wake.markers().isEmpty()) {
        index.markIfResumable(record);
      }
      ObjectUri folder = index.paths().active().resolve(wake.task() + "/");
      wake.markers()
          .forEach(marker -> ports.store().delete(folder.resolve(marker), ObjectStore.ANY));
    }
  }

  private boolean isNamedFor(Unit unit, String task) {
    return UnitName.parse(unit.name(), index.paths().deployment())
        .filter(name -> name.task().name().equals(task))
        .isPresent();
  }

  private void release(Unit unit, String task) {
    Backend<?> backend = ports.backends().named(unit.backend());
    if (backend.release(unit) instanceof Outcome.Accepted) {
      String message = "Deleting " + unit.name() + " in " + unit.zone() + ", which no task wants.";
      ports.log().write(Log.Severity.WARNING, "stray_reaped", message, Map.of("task", task));
    }
  }
}
