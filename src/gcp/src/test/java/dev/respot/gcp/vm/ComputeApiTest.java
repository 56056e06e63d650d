package dev.respot.gcp.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.compute.v1.InsertInstanceRequest;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.InstancesClient;
import com.google.cloud.compute.v1.InstancesSettings;
import com.google.cloud.compute.v1.Operation;
import com.sun.net.httpserver.HttpExchange;
import dev.respot.backend.Unit;
import dev.respot.cloud.Json;
import dev.respot.gcp.client.Loopback;
import dev.respot.gcp.client.Protos;
import dev.respot.machine.Zone;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The calls that go without Google's generated client are the calls that it would make. */
class ComputeApiTest {
  private static final Unit UNIT =
      Unit.listed("vm", "my-project", new Zone("us-central1-a"), "trainer-1");
  private static final String PAGE_TOKEN = "a+b/c= &d";

  private record Call(String method, String path, Set<String> query, String token, JsonNode body) {}

  private final List<Call> calls = new CopyOnWriteArrayList<>();
  @AutoClose private final Loopback server = new Loopback(this::record);
  private final ComputeApi compute = new ComputeApi(server.connection());

  ComputeApiTest() throws IOException {}

  private void record(HttpExchange exchange) throws IOException {
    URI uri = exchange.getRequestURI();
    Set<String> query =
        Stream.of(requireNonNullElse(uri.getRawQuery(), "").split("&"))
            .map(part -> URLDecoder.decode(part, UTF_8))
            .filter(part -> !part.isEmpty())
            .collect(Collectors.toSet());
    calls.add(
        new Call(
            exchange.getRequestMethod(),
            uri.getRawPath(),
            query,
            exchange.getRequestHeaders().getFirst("Authorization"),
            Json.MAPPER.readTree(exchange.getRequestBody())));
    String next = query.contains("pageToken=" + PAGE_TOKEN) ? "" : PAGE_TOKEN;
    Loopback.answer(
        exchange,
        200,
        """
        {"id": "18446744073709551615", "newerThanTheClient": 1, "items": [{"name": "one"}], "nextPageToken": "%s"}
        """
            .formatted(next));
  }

  private InstancesClient instances() throws IOException {
    InstancesSettings.Builder settings = InstancesSettings.newBuilder();
    server.connection().configure(settings);
    return InstancesClient.create(settings.build());
  }

  @Test
  void insert() throws IOException {
    Instance.Builder instance = Instance.newBuilder().setName(UNIT.name()).putLabels("team", "nlp");
    instance.addDisksBuilder().setBoot(true).getInitializeParamsBuilder().setDiskSizeGb(200);
    instance.getSchedulingBuilder().setAutomaticRestart(false);
    instance.getMetadataBuilder().addItemsBuilder().setKey("k").setValue("<'é\n\"=");

    Operation ours = compute.insert(UNIT, Protos.tree(instance.build()));
    try (InstancesClient client = instances()) {
      InsertInstanceRequest request =
          InsertInstanceRequest.newBuilder()
              .setProject(UNIT.project())
              .setZone(UNIT.zone().name())
              .setRequestId(UNIT.requestId("insert"))
              .setInstanceResource(instance)
              .build();
      assertThat(ours).isEqualTo(client.insertCallable().call(request));
    }

    assertThat(calls).containsExactly(calls.get(1), calls.get(1));
  }

  @Test
  void getState() throws IOException {
    Optional<Instance> ours = compute.getState(UNIT);
    try (InstancesClient client = instances()) {
      assertThat(ours).contains(client.get(UNIT.project(), UNIT.zone().name(), UNIT.name()));
    }

    Call theirs = calls.get(1);
    assertThat(calls.get(0))
        .isEqualTo(
            new Call(
                theirs.method(),
                theirs.path(),
                Set.of("fields=id,status,networkInterfaces"),
                theirs.token(),
                theirs.body()));
  }

  @Test
  void operationsOnEveryPage() throws IOException {
    String filter =
        "filter=targetLink=\"https://www.googleapis.com/compute/v1/projects/my-project/zones/us-central1-a/instances/trainer-1\"";

    assertThat(compute.operationsOn(UNIT))
        .extracting(Operation::getName)
        .containsExactly("one", "one");
    assertThat(calls)
        .extracting(Call::query)
        .containsExactly(Set.of(filter), Set.of(filter, "pageToken=" + PAGE_TOKEN));
  }
}
