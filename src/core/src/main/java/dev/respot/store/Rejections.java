package dev.respot.store;

import static java.util.Comparator.comparing;

import dev.respot.base.Hashes;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Receipt;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Messages that could not be read. They are acknowledged, kept whole, and reported (rule 9). */
public record Rejections(Ports ports, Paths paths) {

  /** A kept message, with its bytes in base64. */
  public record Rejected(
      String id,
      Instant at,
      Messages.Topic topic,
      String why,
      String data,
      Map<String, String> attributes) {
    public Message message() {
      return new Message(Base64.getDecoder().decode(data), attributes);
    }
  }

  public void keep(Messages.Topic topic, Message message, String why) {
    Map<String, String> attributes = new TreeMap<>(message.attributes());
    attributes.remove(Receipt.ATTRIBUTE);
    String data = Base64.getEncoder().encodeToString(message.data());
    String id = Hashes.hex(topic + data + attributes, 16);
    ObjectUri uri = paths.rejected().resolve(id + ".json");
    Rejected rejected = new Rejected(id, ports.clock().instant(), topic, why, data, attributes);
    if (new DocumentStore(ports.store()).add(uri, rejected)) {
      ports.log().write(Log.Severity.ERROR, "rejected", why, Map.of("kept", uri.toString()));
    }
  }

  public List<Rejected> list() {
    return new DocumentStore(ports.store())
        .list(paths.rejected(), "", Rejected.class).stream()
            .sorted(comparing(Rejected::at))
            .toList();
  }
}
