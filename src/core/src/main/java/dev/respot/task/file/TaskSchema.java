package dev.respot.task.file;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import java.io.IOException;

/** The JSON Schema of a task file, for editors. */
public final class TaskSchema {
  /** What no single key can say. */
  private static final String RULES =
"""
{"oneOf": [
  {"required": ["vm", "command"], "properties": {"vm": {"required": ["machineType"]}}},
  {"required": ["command"], "$ref": "#/$defs/hasNeedsAnywhere"},
  {"required": ["tpu", "command"]},
  {"required": ["batch"]},
  {"required": ["gke", "image", "command"]},
  {"required": ["existingVm"]}],
 "anyOf": [
  {"required": ["zones"]}, {"required": ["regions"]}, {"$ref": "#/$defs/hasNeedsAnywhere"}],
 "dependentRequired": {"deadline": ["work"]},
 "$defs": {
  "hasNeeds": {"anyOf": [
    {"required": ["gpus"]}, {"required": ["cpus"]}, {"required": ["memoryGb"]}]},
  "hasNeedsAnywhere": {"anyOf": [
    {"$ref": "#/$defs/hasNeeds"},
    {"required": ["vm"], "properties": {"vm": {"$ref": "#/$defs/hasNeeds"}}}]}}}
""";

  private TaskSchema() {}

  public static ObjectNode json() throws IOException {
    ObjectNode schema =
        Json.MAPPER
            .createObjectNode()
            .put("$schema", "https://json-schema.org/draft/2020-12/schema")
            .put("title", "respot task")
            .put(
                "description",
                "A task file. tasks.md is the reference, and respot submit --dry-run the full check.");
    schema.setAll(Json.MAPPER.<ObjectNode>valueToTree(TaskKeys.FILE.schema()));
    return schema.setAll((ObjectNode) Json.MAPPER.readTree(RULES));
  }
}
