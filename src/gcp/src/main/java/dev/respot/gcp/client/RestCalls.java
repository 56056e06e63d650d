package dev.respot.gcp.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpContent;
import com.google.api.client.http.HttpRequestFactory;
import com.google.protobuf.Message;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.cloud.Json;
import dev.respot.termination.Reason;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Plain JSON calls, for what a generated client cannot send, or for a service whose client the jar
 * lacks.
 */
public final class RestCalls {
  private final Connection connection;
  private final HttpRequestFactory requests;

  public RestCalls(Connection connection) {
    this.connection = connection;
    this.requests = Transport.SHARED.createRequestFactory(Transport.requestsAs(connection));
  }

  public JsonNode get(String service, String path) {
    return send("GET", service, path, null, Json.MAPPER::readTree);
  }

  /** Reads the answer as the message of which {@code type} is the default. */
  public <M extends Message> M get(String service, String path, M type) {
    return send("GET", service, path, null, json -> Protos.parse(json, type));
  }

  /** Reads the answer as the message of which {@code type} is the default. */
  public <M extends Message> M post(String service, String path, Message body, M type) {
    return send("POST", service, path, Protos.json(body), json -> Protos.parse(json, type));
  }

  /** For a body with fields that are newer than Google's message. */
  public <M extends Message> M post(String service, String path, JsonNode body, M type) {
    return send("POST", service, path, body.toString(), json -> Protos.parse(json, type));
  }

  public JsonNode delete(String service, String path) {
    return send("DELETE", service, path, null, Json.MAPPER::readTree);
  }

  public JsonNode post(String service, String path, JsonNode body) {
    return send("POST", service, path, body.toString(), Json.MAPPER::readTree);
  }

  /** Preempts a unit of a kind on which Google itself offers no such drill. */
  public Outcome preemptLocally(Unit unit, int node, String kind) {
    if (!connection.isLocal()) {
      String why =
          "Google has no way to force a preemption of "
              + kind
              + "; this drill works only on the local cloud";
      return new Outcome.Refused(GoogleRefusals.inZone(Reason.LAUNCH_FAILED, why));
    }
    try {
      post(
          "",
          "/local/preempt/" + unit.backend() + "/" + unit.name() + "/" + node,
          Json.MAPPER.createObjectNode());
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return e.asOutcome();
    }
  }

  private interface Reading<T> {
    T of(String json) throws IOException;
  }

  private <T> T send(
      String method, String service, String path, @Nullable String json, Reading<T> reading) {
    GenericUrl url = new GenericUrl(connection.root(service) + path);
    HttpContent body = json == null ? null : ByteArrayContent.fromString("application/json", json);
    return Calls.run(
        () -> reading.of(requests.buildRequest(method, url, body).execute().parseAsString()));
  }
}
