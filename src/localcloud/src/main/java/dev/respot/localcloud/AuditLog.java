package dev.respot.localcloud;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.Hashes;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.Tpus;
import dev.respot.cloudmodel.VmName;
import dev.respot.cloudmodel.VmOperation;
import java.time.Instant;
import java.util.Map;

/** The entries that Google would log for the model's operations, as the sink would send them. */
public final class AuditLog {
  private AuditLog() {}

  public static Message entry(VmOperation operation, Instant now) {
    VmName vm = operation.target();
    boolean system = operation.isSystemEvent();
    String method = system ? operation.type() : "v1.compute.instances." + operation.type();
    Stock.Shortage failure = operation.failure();
    ObjectNode entry =
        Json.MAPPER
            .createObjectNode()
            .put("insertId", Hashes.hex(operation.toString(), 12))
            .put("logName", logName(vm.project(), system))
            .put("severity", failure != null ? "ERROR" : system ? "INFO" : "NOTICE")
            .put(
                "timestamp",
                (operation.done() && !system ? now : operation.insertedAt()).toString());
    entry
        .putObject("resource")
        .put("type", "gce_instance")
        .putObject("labels")
        .put("project_id", vm.project())
        .put("zone", vm.zone().name())
        .put("instance_id", operation.targetId());
    ObjectNode part = entry.putObject("operation").put("id", operation.name());
    if (system || !operation.done()) {
      part.put("first", true);
    }
    if (operation.done()) {
      part.put("last", true);
    }
    ObjectNode payload =
        entry
            .putObject("protoPayload")
            .put("@type", "type.googleapis.com/google.cloud.audit.AuditLog")
            .put("serviceName", "compute.googleapis.com")
            .put("methodName", method)
            .put("resourceName", vm.toString());
    payload
        .putObject("authenticationInfo")
        .put("principalEmail", system ? "system@google.com" : operation.user());
    if (failure != null) {
      payload.putObject("status").put("code", 8).put("message", ComputeResources.code(failure));
    }
    return new Message(
        entry.toString().getBytes(UTF_8),
        Map.of("logging.googleapis.com/timestamp", now.toString()));
  }

  /** The only reason that a real TPU entry has been seen to give is UNKNOWN. */
  static Message tpuEntry(Tpus.Request request, int slice, String method, Instant now) {
    String resource =
        slice < 0
            ? "/queuedResources/" + request.name().name()
            : "/nodes/" + request.nodeName(slice);
    ObjectNode entry =
        Json.MAPPER
            .createObjectNode()
            .put("logName", logName(request.name().project(), slice >= 0))
            .put("timestamp", now.toString());
    entry
        .putObject("protoPayload")
        .put("serviceName", "tpu.googleapis.com")
        .put("methodName", method)
        .put("resourceName", TpuRoutes.parent(request.name()) + resource)
        .putObject("metadata")
        .put("terminateReason", "UNKNOWN");
    return new Message(entry.toString().getBytes(UTF_8), Map.of());
  }

  private static String logName(String project, boolean system) {
    return "projects/"
        + project
        + "/logs/cloudaudit.googleapis.com%2F"
        + (system ? "system_event" : "activity");
  }
}
