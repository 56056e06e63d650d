package dev.respot.e2e;

import static io.restassured.RestAssured.given;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.wiring.FunctionEnvironment;
import dev.respot.gcp.wiring.GoogleCloud;
import dev.respot.gcp.wiring.Handlers;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Google's Pub/Sub emulator as the broker. RESPOT_PUBSUB_EMULATOR is the path of its jar. */
@EnabledIfEnvironmentVariable(named = "RESPOT_PUBSUB_EMULATOR", matches = ".+")
class PubSubEmulatorIT {
  private static final Deployment DEPLOYMENT = LocalCloud.DEPLOYMENT;
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @TempDir Path folder;
  private Process emulator;
  private HttpServer functions;
  private String endpoint;
  private Messages publisher;

  @BeforeEach
  void start() throws IOException {
    int port = ThisHost.freePort();
    Path log = folder.resolve("emulator.log");
    emulator =
        new ProcessBuilder(
                "java",
                "-jar",
                System.getenv("RESPOT_PUBSUB_EMULATOR"),
                "--host=127.0.0.1",
                "--port=" + port)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    functions = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    functions.setExecutor(Executors.newCachedThreadPool());
    functions.start();
    await().atMost(Rig.PATIENCE).until(() -> Files.readString(log).contains("Server started"));
    endpoint = "http://127.0.0.1:" + port;
    Connection connection = Connection.toLocalCloud(endpoint, "unused");

    publisher =
        GoogleCloud.ports(connection, DEPLOYMENT, "", (severity, event, message, fields) -> {})
            .messages();
  }

  @AfterEach
  void stop() {
    emulator.destroyForcibly();
    functions.stop(0);
  }

  @Test
  void aSweepOfManyTasksArrivesWhole() throws Exception {
    Set<String> received = ConcurrentHashMap.newKeySet();
    subscribe(
        Topic.COMMANDS,
        (id, message) ->
            received.add(message.attributes().get("n") + "=" + new String(message.data(), UTF_8)));
    List<Message> sent =
        IntStream.range(0, 2500)
            .mapToObj(
                n ->
                    new Message(
                        n == 0 ? new byte[0] : ("tâche " + n).getBytes(UTF_8), Map.of("n", "" + n)))
            .toList();

    publisher.publish(Topic.COMMANDS, sent);

    await().atMost(Rig.PATIENCE).until(() -> received.size() == sent.size());
    assertThat(received).contains("0=", "2499=tâche 2499");
  }

  @Test
  void aMissingTopicIsALastingFault() {
    assertThatThrownBy(
            () -> publisher.publish(Topic.EVENTS, List.of(new Message(new byte[1], Map.of()))))
        .isInstanceOfSatisfying(
            CloudFault.class, fault -> assertThat(fault.kind()).isEqualTo(CloudFault.Kind.DENIED))
        .hasMessageContaining(DEPLOYMENT.topic(Topic.EVENTS));
  }

  /**
   * Each message is handled and then refused once, as when an answer is lost, so all come twice.
   */
  @Test
  void aTaskRecoversOnceThoughEveryMessageIsRedelivered() throws Exception {
    try (Rig rig = Rig.withoutHandlers(folder, LocalOptions.DEFAULT)) {
      Handlers handlers =
          new Handlers(
              FunctionEnvironment.read(rig.cloud.functionEnvironment()::get),
              (severity, event, message, fields) -> rig.log.add(event + ": " + message));
      Set<String> seen = ConcurrentHashMap.newKeySet();
      Set<String> redelivered = ConcurrentHashMap.newKeySet();
      for (Topic topic : List.of(Topic.EVENTS, Topic.COMMANDS)) {
        subscribe(
            topic,
            (id, message) -> {
              handlers.handle(topic, message);
              if (seen.add(topic + id)) {
                throw new IllegalStateException("refused on purpose");
              }
              redelivered.add(topic + id);
            });
      }
      rig.cloud.open((topic, message) -> publisher.publish(topic, List.of(message)));

      rig.submit(rig.trainerTask("t", 2));
      rig.awaitCheckpoint("t", 1);
      rig.ok("preempt", "t");
      rig.awaitRest("t", TaskState.SUCCEEDED);
      Set<String> soFar = Set.copyOf(seen);
      rig.awaitThat(() -> redelivered.containsAll(soFar));

      assertThat(rig.attempts("t", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
      assertThat(rig.inserts()).hasSize(2);
      assertThat(rig.cloud.compute().all()).isEmpty();
    }
  }

  /**
   * A push subscription, as Eventarc makes. The handler gets each message's id, and throws to
   * refuse.
   */
  private void subscribe(Topic topic, BiConsumer<String, Message> handler) {
    functions.createContext(
        "/" + topic,
        exchange -> {
          JsonNode pushed = Json.MAPPER.readTree(exchange.getRequestBody()).path("message");
          Map<String, String> attributes = new HashMap<>();
          pushed
              .path("attributes")
              .properties()
              .forEach(each -> attributes.put(each.getKey(), each.getValue().asText()));
          int status = 204;
          try {
            handler.accept(
                pushed.path("messageId").asText(),
                new Message(Base64.getDecoder().decode(pushed.path("data").asText()), attributes));
          } catch (RuntimeException e) {
            status = 500;
          }
          exchange.sendResponseHeaders(status, -1);
          exchange.close();
        });
    put(DEPLOYMENT.topic(topic), "{}");
    put(
        DEPLOYMENT.topic(topic).replace("/topics/", "/subscriptions/"),
        "{\"topic\": \"%s\", \"pushConfig\": {\"pushEndpoint\": \"http://127.0.0.1:%d/%s\"}}"
            .formatted(DEPLOYMENT.topic(topic), functions.getAddress().getPort(), topic));
  }

  private void put(String resource, String json) {
    given()
        .contentType("application/json")
        .body(json)
        .put(endpoint + "/v1/" + resource)
        .then()
        .statusCode(200);
  }
}
