package dev.respot.gcp.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.respot.base.BadInput;
import dev.respot.cloud.Messages.Message;
import dev.respot.gcp.batch.BatchEvents;
import dev.respot.gcp.client.Fields;
import dev.respot.gcp.logging.LogEntries;
import dev.respot.termination.MachineEvent;
import java.io.IOException;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Decodes what a Pub/Sub message carries. Its public methods do not throw on bad input. */
public final class Payloads {
  static final int MAX_DEPTH = 100;
  static final StreamReadConstraints LIMITS =
      StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build();
  static final ObjectMapper MAPPER =
      new ObjectMapper(JsonFactory.builder().streamReadConstraints(LIMITS).build());

  private Payloads() {}

  public static MachineEvent decode(Message message) {
    Optional<MachineEvent> notification = BatchEvents.decode(message.attributes());
    if (notification.isPresent()) {
      return notification.get();
    }
    try {
      return decodeBare(MAPPER.readTree(message.data()))
          .orElseGet(() -> MachineEvent.unreadable("a message whose data is not a log entry"));
    } catch (IOException e) {
      return MachineEvent.unreadable("a message whose data is not JSON");
    } catch (BadInput e) {
      return MachineEvent.unreadable(e.getMessage());
    }
  }

  /** Empty unless the value is an event by itself, with no envelope. */
  static Optional<MachineEvent> decodeBare(JsonNode value) {
    if (LogEntries.isEntry(value)) {
      return Optional.of(LogEntries.decodeEntry(value));
    }
    return LogEntries.isOperation(value)
        ? Optional.of(LogEntries.decodeOperation(value))
        : Optional.empty();
  }

  /** The message in a delivery. A body that holds none is kept whole, to be rejected as it came. */
  public static Message ofDelivery(byte[] body) {
    try {
      JsonNode message = MAPPER.readTree(body).path("message");
      return message.isObject() ? message(message) : new Message(body, Map.of());
    } catch (IOException | BadInput e) {
      return new Message(body, Map.of());
    }
  }

  /** Reads a message in Pub/Sub's JSON form. gcloud may print either base64 alphabet. */
  static Message message(JsonNode message) {
    Map<String, String> attributes = new TreeMap<>();
    Fields.at(message, "attributes")
        .properties()
        .forEach(entry -> attributes.put(entry.getKey(), entry.getValue().asText()));
    String data = Fields.at(message, "data").asText("").strip();
    if (data.startsWith("{")) {
      return new Message(data.getBytes(UTF_8), attributes);
    }
    try {
      String standard = data.replace('-', '+').replace('_', '/').replaceAll("\\s", "");
      return new Message(Base64.getDecoder().decode(standard), attributes);
    } catch (IllegalArgumentException e) {
      throw new BadInput("data: is not base64; save the message as Pub/Sub delivered it", e);
    }
  }
}
