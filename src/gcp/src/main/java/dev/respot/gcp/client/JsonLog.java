package dev.respot.gcp.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.deployment.Deployment;
import java.io.PrintStream;
import java.util.Map;

/** One line of JSON for each entry, which Cloud Run hands to Cloud Logging as structured. */
public record JsonLog(PrintStream out, Deployment deployment) implements Log {
  @Override
  public void write(Severity severity, String event, String message, Map<String, ?> fields) {
    ObjectNode line =
        Json.MAPPER
            .createObjectNode()
            .put("severity", severity.name())
            .put("message", message)
            .put("event", event)
            .put("deployment", deployment.id());
    fields.forEach(line::putPOJO);
    out.println(line);
  }
}
