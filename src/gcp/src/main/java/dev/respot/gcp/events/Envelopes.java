package dev.respot.gcp.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.base.BadInput;
import dev.respot.cloud.Messages.Message;
import dev.respot.gcp.client.Fields;
import dev.respot.termination.MachineEvent;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the events inside whatever Google or a tool has wrapped around them. */
final class Envelopes {
  /** Keys under which a list of events stands. */
  static final Set<String> LISTS = Set.of("entries", "items", "receivedMessages", "operations");

  private Envelopes() {}

  /** Throws {@link BadInput}, without a place, if the value is no event and no envelope. */
  static void open(JsonNode value, Consumer<SavedEvent> events) {
    if (value.isArray()) {
      value.forEach(item -> open(item, events));
      return;
    }
    Optional<MachineEvent> bare = Payloads.decodeBare(value);
    JsonNode data = Fields.at(value, "data");
    Optional<String> list = LISTS.stream().filter(value::has).findFirst();
    if (bare.isPresent()) {
      events.accept(
          new SavedEvent(
              bare.get(), () -> new Message(value.toString().getBytes(UTF_8), Map.of())));
    } else if (list.isPresent()) {
      openList(value.get(list.get()), events);
    } else if (Fields.at(value, "message").isObject()) {
      openMessage(Fields.at(value, "message"), events);
    } else if (data.isObject()) {
      open(data, events);
    } else if (Fields.has(value, "data_base64")) {
      openMessage(
          Payloads.MAPPER.createObjectNode().set("data", Fields.at(value, "data_base64")), events);
    } else if (data.isTextual() || Fields.at(value, "attributes").isObject()) {
      openMessage(value, events);
    } else if (!isEmptyPage(value)) {
      throw new BadInput(
          "this is not a log entry, an operation or a Pub/Sub message; save events with: gcloud"
              + " logging read FILTER --format=json");
    }
  }

  /** An aggregated list of operations has one list for each zone, or a warning in its place. */
  private static void openList(JsonNode list, Consumer<SavedEvent> events) {
    for (JsonNode item : list) {
      if (list.isArray() || item.has("operations")) {
        open(item, events);
      }
    }
  }

  private static void openMessage(JsonNode json, Consumer<SavedEvent> events) {
    Message message = Payloads.message(json);
    events.accept(new SavedEvent(Payloads.decode(message), () -> message));
  }

  private static boolean isEmptyPage(JsonNode value) {
    return value.isObject()
        && (value.isEmpty()
            || value.has("nextPageToken")
            || Fields.text(value, "kind").matches("compute#operation\\w*List"));
  }
}
