package dev.respot.cloudmodel;

import dev.respot.backend.Unit;
import dev.respot.machine.Zone;

/** Names a VM. It is unique only within its zone. */
public record VmName(String project, Zone zone, String name) {
  public static VmName of(Unit unit) {
    return new VmName(unit.project(), unit.zone(), unit.name());
  }

  @Override
  public String toString() {
    return "projects/" + project + "/zones/" + zone + "/instances/" + name;
  }
}
