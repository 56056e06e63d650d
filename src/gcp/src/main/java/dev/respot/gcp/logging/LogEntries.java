package dev.respot.gcp.logging;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.client.Fields;
import dev.respot.gcp.client.Timestamps;
import dev.respot.gcp.gke.KubernetesEvents;
import dev.respot.gcp.tpu.TpuEvents;
import dev.respot.gcp.vm.ComputeEvents;
import dev.respot.termination.MachineEvent;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decodes a Cloud Logging entry, or a Compute operation. */
public final class LogEntries {
  private static final Pattern KERNEL_KILL =
      Pattern.compile("Out of memory: Kill|Memory cgroup out of memory|invoked oom-killer");

  private LogEntries() {}

  public static boolean isEntry(JsonNode node) {
    return Stream.of("protoPayload", "logName", "jsonPayload", "textPayload", "insertId")
        .anyMatch(name -> Fields.has(node, name));
  }

  public static boolean isOperation(JsonNode node) {
    return Fields.has(node, "operationType");
  }

  public static MachineEvent decodeEntry(JsonNode entry) {
    JsonNode payload = Fields.at(entry, "protoPayload");
    String method = Fields.text(payload, "methodName");
    String service = Fields.text(payload, "serviceName");
    if (method.isEmpty()) {
      return KubernetesEvents.isEvent(entry) ? KubernetesEvents.decode(entry) : decodePlain(entry);
    } else if (service.equals("tpu.googleapis.com") || method.startsWith("tpu.nodes.")) {
      return TpuEvents.decode(entry, error(entry, payload) != null);
    } else if (!service.isEmpty() && !service.equals("compute.googleapis.com")) {
      return MachineEvent.other("another service's entry: " + service + " " + method)
          .withAt(place(entry).at());
    }
    JsonNode labels = Fields.at(entry, "resource", "labels");
    String resource = Fields.text(payload, "resourceName");
    return ComputeEvents.decode(
        new ComputeEvents.Call(
            method,
            resource.isEmpty() ? Fields.text(payload, "response", "targetLink") : resource,
            Fields.optional(labels, "project_id"),
            Fields.optional(labels, "zone"),
            Fields.machineId(entry, "resource", "labels", "instance_id"),
            Fields.time(entry, "timestamp"),
            Fields.optional(entry, "operation", "id"),
            isTrue(entry, "first") || !isTrue(entry, "last"),
            Fields.text(payload, "authenticationInfo", "principalEmail"),
            error(entry, payload)));
  }

  public static MachineEvent decodeOperation(JsonNode operation) {
    JsonNode errors = Fields.at(operation, "error", "errors");
    return ComputeEvents.decode(
        new ComputeEvents.Call(
            Fields.text(operation, "operationType"),
            Fields.text(operation, "targetLink"),
            null,
            null,
            Fields.machineId(operation, "targetId"),
            Fields.time(operation, "insertTime"),
            Fields.optional(operation, "name"),
            true,
            Fields.text(operation, "user"),
            errors.isEmpty()
                ? Fields.optional(operation, "httpErrorMessage")
                : Fields.text(errors.path(0), "code")));
  }

  private static boolean isTrue(JsonNode entry, String flag) {
    return Fields.text(entry, "operation", flag).equalsIgnoreCase("true");
  }

  /** A message alone is no failure: successes have one too. */
  private static @Nullable String error(JsonNode entry, JsonNode payload) {
    String code = Fields.text(payload, "status", "code");
    boolean failed =
        code.isEmpty()
            ? Fields.text(entry, "severity").equalsIgnoreCase("ERROR")
            : !code.equals("0");
    if (!failed) {
      return null;
    }
    String reason =
        Fields.text(Fields.at(payload, "response", "error", "errors").path(0), "reason");
    String message = Fields.text(payload, "status", "message");
    return Stream.of(reason, message)
        .filter(text -> !text.isEmpty())
        .findFirst()
        .orElse("code " + code);
  }

  private static MachineEvent decodePlain(JsonNode entry) {
    JsonNode payload = Fields.at(entry, "jsonPayload");
    String legacyMethod = Fields.text(payload, "event_subtype");
    if (legacyMethod.startsWith("compute.instances.")) {
      return decodeLegacy(entry, payload, legacyMethod);
    }
    String line = Fields.text(entry, "textPayload") + Fields.text(payload, "message");
    return place(entry)
        .withMeaning(
            KERNEL_KILL.matcher(line).find()
                ? "the kernel killed a process for memory; the VM itself keeps running"
                : "a log line, which tells of no end");
  }

  /** The activity log that Google retired in 2020. */
  private static MachineEvent decodeLegacy(JsonNode entry, JsonNode payload, String method) {
    MachineEvent place = place(entry);
    String resource =
        "projects/%s/zones/%s/instances/%s"
            .formatted(place.project(), place.zone(), Fields.text(payload, "resource", "name"));
    return ComputeEvents.decode(
        new ComputeEvents.Call(
            method,
            resource,
            place.project(),
            place.zone(),
            place.machineId(),
            place.at(),
            Fields.optional(payload, "trace_id"),
            true,
            Fields.text(payload, "actor", "user"),
            Fields.optional(Fields.at(payload, "error").path(0), "code")));
  }

  private static MachineEvent place(JsonNode entry) {
    JsonNode labels = Fields.at(entry, "resource", "labels");
    boolean isVm = Fields.text(entry, "resource", "type").equals("gce_instance");
    return MachineEvent.other("")
        .withProject(Fields.optional(labels, "project_id"))
        .withZone(isVm ? Fields.optional(labels, "zone") : null)
        .withMachineId(isVm ? Fields.optional(labels, "instance_id") : null)
        .withMachine(Fields.optional(entry, "labels", "compute.googleapis.com/resource_name"))
        .withAt(Timestamps.parse(Fields.text(entry, "timestamp")));
  }
}
