package dev.respot.gcp.tpu;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.client.Fields;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.MachineEvent.Kind;
import dev.respot.termination.Reason;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a Cloud TPU log entry means. Most only call for a look at the queued resource. */
public final class TpuEvents {
  private static final Pattern RESOURCE =
      Pattern.compile("projects/([^/]+)/locations/([^/]+)/(?:nodes|queuedResources)/([^/]+)");

  private TpuEvents() {}

  public static MachineEvent decode(JsonNode entry, boolean failed) {
    JsonNode payload = Fields.at(entry, "protoPayload");
    String method = Fields.text(payload, "methodName");
    Matcher resource = RESOURCE.matcher(Fields.text(payload, "resourceName"));
    MachineEvent event =
        MachineEvent.other(method + " does not end a TPU")
            .withAt(Fields.time(entry, "timestamp"))
            .withOperation(Fields.optional(entry, "operation", "id"));
    if (!resource.find()) {
      return event;
    }
    event =
        event
            .withProject(
                requireNonNullElse(
                    Fields.optional(entry, "resource", "labels", "project_id"), resource.group(1)))
            .withZone(resource.group(2))
            .withMachine(resource.group(3));
    String actor = Fields.text(payload, "authenticationInfo", "principalEmail");
    if (method.equals("tpu.nodes.terminate")) {
      String why = Fields.text(payload, "metadata", "terminateReason");
      Reason reason =
          why.contains("PREEMPT")
              ? Reason.PREEMPTED
              : why.contains("MAINTENANCE") ? Reason.MAINTENANCE : Reason.UNKNOWN;
      return event.ended(
          reason,
          "ended by Cloud TPU, with the reason " + (why.isEmpty() ? "left out" : why),
          null);
    } else if (method.matches(".*\\.(Delete(Node|QueuedResource)|StopNode)")
        && !failed
        && !actor.isEmpty()
        && !actor.contains("gcp-sa-tpu")) {
      boolean stop = method.endsWith("StopNode");
      return event.ended(
          stop ? Reason.STOPPED : Reason.DELETED,
          (stop ? "stopped by " : "deleted by ") + actor,
          actor);
    }
    return method.matches("tpu\\.nodes\\.restart|.*\\.(Create|Delete)(Node|QueuedResource)")
        ? event.withKind(Kind.CHANGED)
        : event;
  }
}
