package dev.respot.store.legacy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.deployment.Paths;
import dev.respot.machine.Zone;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens a task's record of format 1 or 2 as one of today. It writes nothing. */
public record RecordUpgrade(DocumentStore documents, Paths paths) {
  /** The first format, which the agent of every release reads. */
  private static final int ANY_AGENT = 1;

  /** The parts that today's record has in another form. */
  private record Stored(TaskSpec spec, @Nullable List<Unpublished> backlog) {}

  /** Changes that were in the history, and that the topic had refused. */
  private record Unpublished(TaskId task, long first, long last) {}

  public TaskRecord open(byte[] bytes, Object source) {
    Stored stored = Json.read(bytes, Stored.class, source);
    ObjectNode tree = Json.read(bytes, ObjectNode.class, source);
    for (JsonNode node : List.of(tree.path("next"), tree.at("/attempt/launch"))) {
      if (node instanceof ObjectNode launch) {
        launch.putIfAbsent("offer", offer(launch.path("placement"), stored.spec()));
        launch.putIfAbsent("agentFormat", launch.numberNode(ANY_AGENT));
      }
    }
    TaskRecord record = Json.read(tree.toString().getBytes(UTF_8), TaskRecord.class, source);
    return record.withOutbox(Stream.concat(unpublished(stored), record.outbox().stream()).toList());
  }

  /** Format 1 had no catalog, so a launch was of the task's own machines at its own prices. */
  private static JsonNode offer(JsonNode placement, TaskSpec spec) {
    Zone zone = new Zone(placement.path("zone").asText());
    ObjectNode offer = Json.MAPPER.createObjectNode().put("zone", zone.name());
    offer.set("machine", Json.MAPPER.valueToTree(spec.machine()));
    offer.set("capacity", placement.get("capacity"));
    spec.costSpec()
        .typedPrice(zone)
        .ifPresent(price -> offer.set("price", Json.MAPPER.valueToTree(price)));
    return offer;
  }

  /** They are delivered again. Their deletions are done, and would now hit a later attempt. */
  private Stream<Change> unpublished(Stored stored) {
    return requireNonNullElse(stored.backlog(), List.<Unpublished>of()).stream()
        .flatMap(
            it ->
                SingleChanges.between(documents, paths, it.task(), it.first(), it.last()).stream())
        .map(change -> change.withStrandedParts(null));
  }
}
