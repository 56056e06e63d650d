package dev.respot.gcp.tpu;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.tpu.v2.ListQueuedResourcesRequest;
import com.google.cloud.tpu.v2.ListQueuedResourcesResponse;
import com.google.cloud.tpu.v2.Node;
import com.google.cloud.tpu.v2.QueuedResource;
import com.google.cloud.tpu.v2.TpuClient;
import com.google.cloud.tpu.v2.TpuSettings;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.LazyClient;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The Cloud TPU calls that respot makes. None waits for its operation. Those that return one go
 * without the generated client, which cannot read the type of metadata that Google's example shows.
 */
final class TpuApi {
  private final LazyClient<TpuClient> tpus;
  private final RestCalls rest;

  TpuApi(Connection connection) {
    rest = new RestCalls(connection);
    tpus =
        new LazyClient<>(
            () -> {
              TpuSettings.Builder settings = TpuSettings.newHttpJsonBuilder();
              connection.configure(
                  settings,
                  settings.getQueuedResourceSettings(),
                  settings.listQueuedResourcesSettings(),
                  settings.getNodeSettings());
              return TpuClient.create(settings.build());
            });
  }

  static String parent(Unit unit) {
    return "projects/" + unit.project() + "/locations/" + unit.zone();
  }

  /** Refused if the operation has failed already. */
  Outcome create(Unit unit, QueuedResource resource) {
    String path =
        "/v2/%s/queuedResources?queuedResourceId=%s&requestId=%s"
            .formatted(parent(unit), unit.name(), unit.requestId("create"));
    JsonNode error = rest.post("tpu", path, Protos.tree(resource)).path("error");
    return error.isMissingNode()
        ? Outcome.ACCEPTED
        : new Outcome.Refused(
            TpuStatuses.refusal(error.path("code").asInt(), error.path("message").asText()));
  }

  Optional<QueuedResource> get(Unit unit) {
    return tpus.find(
        client -> client.getQueuedResource(parent(unit) + "/queuedResources/" + unit.name()));
  }

  Optional<Node> node(Unit unit, String name) {
    return tpus.find(client -> client.getNode(parent(unit) + "/nodes/" + name));
  }

  /** Deletes its nodes too. */
  void delete(Unit unit) {
    rest.delete("tpu", "/v2/" + parent(unit) + "/queuedResources/" + unit.name() + "?force=true");
  }

  /** Visits the queued resources of every zone. */
  void list(String project, Consumer<QueuedResource> visitor) {
    ListQueuedResourcesRequest.Builder request =
        ListQueuedResourcesRequest.newBuilder()
            .setParent("projects/" + project + "/locations/-")
            .setPageSize(100);
    do {
      ListQueuedResourcesResponse page =
          tpus.run(client -> client.listQueuedResourcesCallable().call(request.build()));
      page.getQueuedResourcesList().forEach(visitor);
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
  }
}
