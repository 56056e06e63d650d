package dev.respot.gcp.gke;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.backend.Unit;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Zone;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Finds clusters by their names, and keeps a client for each. */
final class Clusters {
  private record Key(String project, String region, String name) {}

  private final Connection connection;
  private final RestCalls rest;
  private final String namespace;
  private final Set<String> allowed;
  private final Map<Key, Cluster> found = new ConcurrentHashMap<>();
  private final Map<Cluster.Endpoint, KubernetesApi> clients = new ConcurrentHashMap<>();

  /** {@code allowed} has their paths. A local cloud that lists none allows any. */
  Clusters(Connection connection, String namespace, Set<String> allowed) {
    this.connection = connection;
    this.rest = new RestCalls(connection);
    this.namespace = namespace;
    this.allowed = allowed;
  }

  boolean allowsAnyIn(String project) {
    return allowsAll()
        || allowed.stream().anyMatch(it -> it.startsWith("projects/" + project + "/"));
  }

  boolean allows(Cluster cluster) {
    return allowsAll() || allowed.contains(cluster.path());
  }

  private boolean allowsAll() {
    return allowed.isEmpty() && connection.isLocal();
  }

  /** The one of that name in the zone's region, as it is now. */
  Optional<Cluster> find(String project, Zone zone, String name) {
    String regional = path(project, zone.region()) + "/" + name;
    return ApiError.unlessAbsent(() -> cluster(project, rest.get("container", regional)))
        .or(
            () ->
                list(project).stream()
                    .filter(each -> each.name().equals(name) && each.isIn(zone.region()))
                    .findFirst());
  }

  List<Cluster> list(String project) {
    return list(
        project,
        why -> {
          throw ApiError.of(new IOException(why));
        });
  }

  /** {@code incomplete} is told why, if some zones did not answer. */
  List<Cluster> list(String project, Consumer<String> incomplete) {
    JsonNode answer = rest.get("container", path(project, "-"));
    if (!answer.path("missingZones").isEmpty()) {
      incomplete.accept("GKE left out " + answer.get("missingZones"));
    }
    return answer.path("clusters").valueStream().map(json -> cluster(project, json)).toList();
  }

  /** Empty if the unit's cluster does not exist. */
  <T> Optional<T> onClusterOf(Unit unit, Function<Cluster, T> work) {
    Key key = new Key(unit.project(), unit.zone().region(), requireNonNull(unit.cluster()));
    Optional<Cluster> cluster =
        Optional.ofNullable(found.get(key)).or(() -> find(key.project(), unit.zone(), key.name()));
    cluster.ifPresent(known -> found.put(key, known));
    try {
      return cluster.map(work);
    } catch (ApiError e) {
      found.remove(key); // It may be gone, or have been made anew at another address.
      throw e;
    }
  }

  KubernetesApi api(Cluster cluster) {
    return clients.computeIfAbsent(
        cluster.endpoint(),
        endpoint -> new KubernetesApi(endpoint, connection.credentials(), namespace));
  }

  private Cluster cluster(String project, JsonNode json) {
    return Cluster.of(project, json, URI.create(connection.root("container")).getScheme());
  }

  private static String path(String project, String location) {
    return "/v1/projects/" + project + "/locations/" + location + "/clusters";
  }
}
