package dev.respot.e2e;

import static io.restassured.RestAssured.given;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Scheduling;
import dev.respot.agent.Orders;
import dev.respot.backend.Unit;
import dev.respot.cli.client.Client;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloud.ObjectUri;
import dev.respot.localcloud.LocalOptions;
import dev.respot.record.Change;
import dev.respot.task.TaskState;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The jar that Terraform deploys, under Google's invoker, against the local cloud. */
class FunctionJarIT {
  @TempDir static Path folder;
  static Rig rig;
  static Invoker onEvent;
  static Invoker onCommand;

  @BeforeAll
  static void deploy() throws IOException {
    rig = Rig.withoutHandlers(folder, LocalOptions.DEFAULT.withSweepEvery(null));
    onEvent = Invoker.of(Topic.EVENTS, rig);
    onCommand = Invoker.of(Topic.COMMANDS, rig);
    onEvent.awaitPort();
    onCommand.awaitPort();
    rig.cloud.open(
        (topic, message) -> (topic == Topic.EVENTS ? onEvent : onCommand).deliver(message));
  }

  @AfterAll
  static void remove() throws IOException {
    rig.close();
    onEvent.close();
    onCommand.close();
  }

  private static ValidatableResponse post(Invoker function, String body) {
    return given()
        .baseUri("http://127.0.0.1")
        .port(function.port)
        .headers(Invoker.CLOUD_EVENT)
        .body(body)
        .post()
        .then();
  }

  private static String delivery(String data) {
    return Invoker.body(new Message(data.getBytes(UTF_8), Map.of()));
  }

  @Test
  void theKubernetesClientWorksFromInsideTheJar() {
    rig.submit(
        rig.shellTask("pod", "true"), "vm=", "image=i", "gke={cluster: c, machineType: e2-small}");

    rig.awaitRest("pod", TaskState.SUCCEEDED);
    assertThat(rig.cloud.jobSets().all()).isEmpty();
  }

  @Test
  void aPreemptionDeliveredThreeTimesRelaunchesOnceOnDemandFromTheCheckpoint() throws IOException {
    rig.submit(rig.trainerTask("thrice", 2), "policy.onDemandAfter.preemptions=1");
    Unit first = rig.awaitCheckpoint("thrice", 1);
    List<Message> withheld = new CopyOnWriteArrayList<>();
    rig.cloud
        .broker()
        .lose(
            (topic, message) ->
                new String(message.data(), UTF_8).contains("instances.preempted")
                    && withheld.add(message));
    rig.ok("preempt", "thrice");

    assertThat(withheld).hasSize(1);
    IntStream.range(0, 3)
        .parallel()
        .forEach(i -> post(onEvent, Invoker.body(withheld.get(0))).statusCode(200));
    rig.awaitRest("thrice", TaskState.SUCCEEDED);
    post(onEvent, Invoker.body(withheld.get(0))).statusCode(200);

    List<Instance> creates = rig.inserts();
    assertThat(creates)
        .extracting(Instance::getMachineType)
        .containsExactly(
            "zones/us-central1-a/machineTypes/a2-highgpu-1g",
            "zones/us-central1-b/machineTypes/a2-highgpu-1g");
    assertThat(creates.get(0).getName()).isEqualTo(first.name());
    Scheduling.Builder neverRestarted =
        Scheduling.newBuilder().setAutomaticRestart(false).setOnHostMaintenance("TERMINATE");
    assertThat(creates)
        .extracting(Instance::getScheduling)
        .containsExactly(
            neverRestarted
                .clone()
                .setProvisioningModel("SPOT")
                .setPreemptible(true)
                .setInstanceTerminationAction("DELETE")
                .build(),
            neverRestarted.clone().setProvisioningModel("STANDARD").setPreemptible(false).build());
    assertThat(rig.attempts("thrice", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
    assertThat(rig.cloud.compute().all()).isEmpty();
    assertResumeValues(creates.get(1));
    assertEachChangeWasLoggedOnceAndPublished();
    assertThat(rig.cloud.access().denials()).isEmpty();
  }

  /** The create request names the orders, and the orders carry the checkpoint (rule 1). */
  private static void assertResumeValues(Instance create) throws IOException {
    Matcher boot =
        Pattern.compile("RESPOT_BOOT=(\\S+)").matcher(create.getMetadata().getItems(0).getValue());
    assertThat(boot.find()).isTrue();
    ObjectUri uri =
        ObjectUri.parse(
            Json.MAPPER.readTree(Base64.getDecoder().decode(boot.group(1))).get("orders").asText());
    Orders orders = new DocumentStore(rig.cloud.buckets()).get(uri, Orders.class).orElseThrow();
    long step = rig.json("manifest", "thrice", "--attempt=1").at("/resume/step").asLong();

    assertThat(step).isPositive();
    assertThat(orders.seats()).extracting(Orders.Seat::unit).containsExactly(create.getName());
    assertThat(orders.resume().uri()).isEqualTo("gs://runs/thrice/step-" + step);
    assertThat(rig.ok("logs", "thrice", "--attempt=2").out())
        .contains("/out/step-%d', '--step=%d'] from %d".formatted(step, step, step));
  }

  private static void assertEachChangeWasLoggedOnceAndPublished() {
    List<Change> history =
        Client.local(folder.resolve("cloud")).tasks.view(rig.record("thrice")).history().changes();
    List<String> logged =
        Stream.concat(onEvent.entries().stream(), onCommand.entries().stream())
            .filter(entry -> entry.has("state") && entry.has("severity"))
            .map(entry -> entry.get("message").asText())
            .toList();
    assertThat(logged)
        .containsExactlyInAnyOrderElementsOf(history.stream().map(Change::message).toList());
    assertThat(
            rig.cloud.broker().changes().stream()
                .map(message -> Json.read(message.data(), Change.class, "a change")))
        .hasSameElementsAs(history);
  }

  @Test
  void badInputIsAcknowledgedAndKept() {
    List<String> bad =
        List.of(
            "{\"protoPayload\": {\"methodN",
            "\0\1\2",
            "[".repeat(100_000),
            "{\"formatVersion\":1,\"type\":\"sweep\"}");
    bad.forEach(data -> post(onEvent, delivery(data)).statusCode(200));
    post(onEvent, "not even an envelope").statusCode(200);
    post(onCommand, delivery("{\"formatVersion\":1,\"type\":\"wake\"}")).statusCode(200);

    List<String> kept =
        rig.ok("rejected", "--json")
            .out()
            .lines()
            .map(
                line ->
                    new String(
                        Base64.getDecoder()
                            .decode(new Rig.Result(0, line, "").json().get("data").asText()),
                        UTF_8))
            .toList();
    assertThat(kept).containsAll(bad).contains("not even an envelope").hasSize(6);
    assertThat(onEvent.entries()).noneMatch(entry -> entry.get("event").asText().equals("swept"));
  }

  @Test
  void aCommandFromALaterReleaseIsLeftForRedelivery() {
    post(onCommand, delivery("{\"formatVersion\":4,\"type\":\"sweep\"}")).statusCode(500);
  }
}
