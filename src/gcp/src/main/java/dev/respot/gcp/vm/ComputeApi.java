package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.compute.v1.AggregatedListInstancesRequest;
import com.google.cloud.compute.v1.DeleteInstanceRequest;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.InstanceAggregatedList;
import com.google.cloud.compute.v1.InstancesClient;
import com.google.cloud.compute.v1.InstancesSettings;
import com.google.cloud.compute.v1.ListZoneOperationsRequest;
import com.google.cloud.compute.v1.Metadata;
import com.google.cloud.compute.v1.Operation;
import com.google.cloud.compute.v1.SetMetadataInstanceRequest;
import com.google.cloud.compute.v1.SimulateMaintenanceEventInstanceRequest;
import com.google.cloud.compute.v1.StartInstanceRequest;
import com.google.cloud.compute.v1.ZoneOperationsClient;
import com.google.cloud.compute.v1.ZoneOperationsSettings;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.LazyClient;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;

/**
 * The Compute calls that respot makes. Each returns its operation without waiting for it: the
 * client's own waiting outlasts a function, and drops the error code.
 *
 * <p>Two calls go without the generated client, which cannot send the notice of an insert or the
 * {@code fields} of a get. A test holds them to what that client sends otherwise.
 */
final class ComputeApi {
  private final LazyClient<InstancesClient> instances;
  private final LazyClient<ZoneOperationsClient> operations;
  private final RestCalls rest;

  ComputeApi(Connection connection) {
    instances =
        new LazyClient<>(
            () -> {
              InstancesSettings.Builder settings = InstancesSettings.newBuilder();
              connection.configure(
                  settings,
                  settings.getSettings(),
                  settings.startSettings(),
                  settings.setMetadataSettings(),
                  settings.deleteSettings(),
                  settings.aggregatedListSettings(),
                  settings.simulateMaintenanceEventSettings());
              return InstancesClient.create(settings.build());
            });
    operations =
        new LazyClient<>(
            () -> {
              ZoneOperationsSettings.Builder settings = ZoneOperationsSettings.newBuilder();
              connection.configure(settings, settings.listSettings());
              return ZoneOperationsClient.create(settings.build());
            });
    rest = new RestCalls(connection);
  }

  Optional<Instance> get(Unit unit) {
    return instances.find(client -> client.get(unit.project(), unit.zone().name(), unit.name()));
  }

  /** As {@link #get}, without the settings: the metadata alone holds the whole agent. */
  Optional<Instance> getState(Unit unit) {
    String path = path(unit) + "?fields=id,status,networkInterfaces";
    return ApiError.unlessAbsent(() -> rest.get("compute", path, Instance.getDefaultInstance()));
  }

  Operation start(Unit unit) {
    StartInstanceRequest request =
        StartInstanceRequest.newBuilder()
            .setProject(unit.project())
            .setZone(unit.zone().name())
            .setInstance(unit.name())
            .setRequestId(unit.requestId("start"))
            .build();
    return instances.run(client -> client.startCallable().call(request));
  }

  /** Replaces all of it; the fingerprint makes that fail if someone else has changed it. */
  Operation setMetadata(Unit unit, Metadata metadata) {
    SetMetadataInstanceRequest request =
        SetMetadataInstanceRequest.newBuilder()
            .setProject(unit.project())
            .setZone(unit.zone().name())
            .setInstance(unit.name())
            .setMetadataResource(metadata)
            .build();
    return instances.run(client -> client.setMetadataCallable().call(request));
  }

  Operation insert(Unit unit, JsonNode instance) {
    String path = zonePath(unit) + "/instances?requestId=" + unit.requestId("insert");
    return rest.post("compute", path, instance, Operation.getDefaultInstance());
  }

  /** It has no request id: a repeat with one might only return an earlier failure. */
  Operation delete(Unit unit) {
    DeleteInstanceRequest request =
        DeleteInstanceRequest.newBuilder()
            .setProject(unit.project())
            .setZone(unit.zone().name())
            .setInstance(unit.name())
            .build();
    return instances.run(client -> client.deleteCallable().call(request));
  }

  /** A drill: on a Spot VM this is a real preemption. */
  Outcome simulateMaintenance(Unit unit) {
    SimulateMaintenanceEventInstanceRequest request =
        SimulateMaintenanceEventInstanceRequest.newBuilder()
            .setProject(unit.project())
            .setZone(unit.zone().name())
            .setInstance(unit.name())
            .setRequestId(UUID.randomUUID().toString())
            .build();
    try {
      instances.run(client -> client.simulateMaintenanceEventCallable().call(request));
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return ComputeErrors.outcome(e);
    }
  }

  /** Every operation on a VM of the unit's name that Google still keeps. */
  List<Operation> operationsOn(Unit unit) {
    ListZoneOperationsRequest request =
        ListZoneOperationsRequest.newBuilder()
            .setProject(unit.project())
            .setZone(unit.zone().name())
            .setFilter("targetLink=\"https://www.googleapis.com" + path(unit) + "\"")
            .build();
    return operations.run(
        client ->
            StreamSupport.stream(client.list(request).iterateAll().spliterator(), false).toList());
  }

  /** Visits the VMs with that label in every zone, a page at a time. */
  void listLabelled(String project, String key, String value, Consumer<Instance> visitor) {
    AggregatedListInstancesRequest.Builder request =
        AggregatedListInstancesRequest.newBuilder()
            .setProject(project)
            .setFilter("labels." + key + "=\"" + value + "\"")
            .setMaxResults(100) // Each carries the agent in its metadata.
            .setReturnPartialSuccess(true);
    do {
      InstanceAggregatedList page =
          instances.run(client -> client.aggregatedListCallable().call(request.build()));
      page.getItemsMap().values().stream()
          .flatMap(zone -> zone.getInstancesList().stream())
          .filter(instance -> value.equals(instance.getLabelsMap().get(key)))
          .forEach(visitor);
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
  }

  static String path(Unit unit) {
    return zonePath(unit) + "/instances/" + unit.name();
  }

  static String zonePath(Unit unit) {
    return "/compute/v1/projects/" + unit.project() + "/zones/" + unit.zone();
  }

  static Zone zoneOf(Instance instance) {
    return new Zone(Protos.lastPart(instance.getZone()));
  }
}
