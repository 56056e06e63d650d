package dev.respot.cli.render;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.termination.MachineEvent;
import dev.respot.view.Formats;

/** One event on one line. */
public final class EventLine {
  private EventLine() {}

  public static String text(MachineEvent event) {
    String reason = event.end() == null ? "-" : event.end().reason().name();
    String machine = event.machine() == null ? "" : event.machine() + " ";
    String zone = event.zone() == null ? "" : "in " + event.zone() + " ";
    String subject = (machine + zone).strip();
    return "%-21s %-15s ".formatted(Formats.time(event.at()), reason)
        + (subject.isEmpty() ? "" : subject + ": ")
        + event.meaning();
  }

  public static ObjectNode json(MachineEvent event) {
    return Json.MAPPER
        .createObjectNode()
        .put("reason", Formats.text(event.reason()))
        .put("project", event.project())
        .put("zone", event.zone())
        .put("machine", event.machine())
        .put("machineId", event.machineId())
        .put("time", Formats.text(event.at()))
        .put("operation", event.operation())
        .put("actor", event.end() == null ? null : event.end().actor())
        .put("meaning", event.meaning());
  }
}
