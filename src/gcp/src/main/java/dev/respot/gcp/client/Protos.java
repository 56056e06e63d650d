package dev.respot.gcp.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.JsonFormat;
import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;

/** Google's messages to and from JSON and time. */
public final class Protos {
  private Protos() {}

  /** Passes over fields that are newer than the client. */
  public static <B extends Message.Builder> B parse(JsonNode json, B builder) {
    return merge(
        JsonFormat.parser().ignoringUnknownFields(),
        json.isObject() ? json.toString() : "{}",
        builder);
  }

  /** An answer of Google's. One that is no such message is a failed call, and not bad input. */
  @SuppressWarnings("unchecked") // A message's builder builds its own type.
  static <M extends Message> M parse(String json, M type) throws InvalidProtocolBufferException {
    Message.Builder builder = type.newBuilderForType();
    JsonFormat.parser().ignoringUnknownFields().merge(json, builder);
    return (M) builder.build();
  }

  /** For a user's JSON, in which an unknown field is a mistake. */
  public static <B extends Message.Builder> B parseStrictly(String json, B builder) {
    return merge(JsonFormat.parser(), json, builder);
  }

  private static <B extends Message.Builder> B merge(
      JsonFormat.Parser parser, String json, B builder) {
    try {
      parser.merge(json, builder);
      return builder;
    } catch (InvalidProtocolBufferException e) {
      throw new BadInput("Google would refuse it (" + e.getMessage() + "); mend that field", e);
    }
  }

  public static ObjectNode tree(Message message) {
    try {
      return (ObjectNode) Json.MAPPER.readTree(json(message));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String json(Message message) {
    try {
      return JsonFormat.printer().omittingInsignificantWhitespace().print(message);
    } catch (InvalidProtocolBufferException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Instant instant(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }

  public static String lastPart(String resourceName) {
    return resourceName.substring(resourceName.lastIndexOf('/') + 1);
  }
}
