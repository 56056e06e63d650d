package dev.respot.localcloud;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.FieldMask;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.JsonFormat;
import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import dev.respot.cloudmodel.Denial;
import dev.respot.localcloud.Access.Caller;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.util.Map;
import java.util.function.Consumer;

/** One authenticated request, read and answered as Google's front end would. */
record Call(RoutingContext context) {
  static final String CALLER_KEY = "caller";

  private static final Map<Integer, String> STATUS_NAMES =
      Map.of(
          400, "INVALID_ARGUMENT",
          401, "UNAUTHENTICATED",
          403, "PERMISSION_DENIED",
          404, "NOT_FOUND",
          409, "ALREADY_EXISTS",
          412, "FAILED_PRECONDITION",
          429, "RESOURCE_EXHAUSTED",
          503, "UNAVAILABLE");

  /** A route's handler, whose {@link Denial} becomes Google's error body. */
  static io.vertx.core.Handler<RoutingContext> handler(Consumer<Call> route) {
    return context -> {
      Call call = new Call(context);
      try {
        route.accept(call);
      } catch (Denial denial) {
        call.deny(denial);
      } catch (BadInput | IllegalArgumentException e) {
        call.deny(Denial.invalid(String.valueOf(e.getMessage())));
      }
    };
  }

  Caller caller() {
    return context.get(CALLER_KEY);
  }

  String path(String name) {
    return context.pathParam(name);
  }

  String query(String name) {
    return requireNonNullElse(context.queryParams().get(name), "");
  }

  long number(String name, long otherwise) {
    return query(name).isEmpty() ? otherwise : Long.parseLong(query(name));
  }

  byte[] bytes() {
    return context.body().isEmpty() ? new byte[0] : context.body().buffer().getBytes();
  }

  JsonNode json() {
    return parse(bytes());
  }

  static JsonNode parse(byte[] json) {
    try {
      return Json.MAPPER.readTree(json);
    } catch (IOException e) {
      throw Denial.invalid("Invalid JSON payload received.");
    }
  }

  /** Parses the body with Google's proto, so an unknown or mistyped field is refused. */
  <B extends Message.Builder> B body(B builder) {
    return merge(bytes(), builder);
  }

  static <B extends Message.Builder> B merge(byte[] json, B builder) {
    try {
      JsonFormat.parser().merge(new String(json, UTF_8), builder);
      return builder;
    } catch (InvalidProtocolBufferException e) {
      throw Denial.invalid("Invalid JSON payload received. " + e.getMessage());
    }
  }

  /** Only the fields that the request asks for, if it names any. */
  Message masked(Message message) {
    String mask = query("fields");
    if (mask.isEmpty()) {
      return message;
    }
    FieldMask fields = FieldMaskUtil.fromJsonString(mask);
    Message.Builder kept = message.newBuilderForType();
    FieldMaskUtil.merge(fields, message, kept);
    return kept.build();
  }

  void reply(Message message) {
    try {
      send(200, JsonFormat.printer().omittingInsignificantWhitespace().print(message));
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }

  void reply(JsonNode json) {
    send(200, json.toString());
  }

  void deny(Denial denial) {
    ObjectNode body = Json.MAPPER.createObjectNode();
    body.putObject("error")
        .put("code", denial.status())
        .put("message", denial.getMessage())
        .put("status", STATUS_NAMES.getOrDefault(denial.status(), "UNKNOWN"))
        .putArray("errors")
        .addObject()
        .put("domain", "global")
        .put("reason", denial.reason())
        .put("message", denial.getMessage());
    context.request().resume();
    send(denial.status(), body.toString());
  }

  void send(int status, String json) {
    context
        .response()
        .setStatusCode(status)
        .putHeader("Content-Type", "application/json")
        .end(json);
  }
}
