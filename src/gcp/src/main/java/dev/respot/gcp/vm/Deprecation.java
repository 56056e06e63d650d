package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.Protos;

/** Reads the field by which Compute marks an image or a machine type as on its way out. */
final class Deprecation {
  private Deprecation() {}

  static Finding finding(JsonNode resource, String subject, String name, String fix) {
    JsonNode mark = resource.path("deprecated");
    String successor =
        mark.has("replacement")
            ? ", in favour of " + Protos.lastPart(mark.get("replacement").asText())
            : "";
    return switch (mark.path("state").asText()) {
      case "DEPRECATED" ->
          new Finding(
              Finding.Level.NOTE,
              subject,
              name
                  + " is deprecated"
                  + successor
                  + ", and a later relaunch may not find it; "
                  + fix);
      case "OBSOLETE", "DELETED" ->
          new Finding(
              Finding.Level.FAIL, subject, name + " has been retired" + successor + "; " + fix);
      default -> new Finding(Finding.Level.OK, subject, name + " exists");
    };
  }
}
