package dev.respot.functions;

import static io.restassured.RestAssured.given;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.command.Command;
import dev.respot.command.Receipt;
import dev.respot.deployment.Settings;
import dev.respot.gcp.wiring.FunctionEnvironment;
import dev.respot.gcp.wiring.GoogleCloud;
import dev.respot.handler.Canaries;
import dev.respot.ports.Ports;
import dev.respot.store.Rejections;
import dev.respot.task.TaskId;
import dev.respot.task.file.TaskDocument;
import io.cloudevents.core.builder.CloudEventBuilder;
import io.quarkus.google.cloud.functions.test.FunctionType;
import io.quarkus.google.cloud.functions.test.WithFunction;
import io.quarkus.test.common.QuarkusTestResource;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.ValidatableResponse;
import jakarta.inject.Inject;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.config.ConfigProvider;
import org.junit.jupiter.api.Test;

/** The functions as Quarkus wires them, under Google's invoker and against the local cloud. */
@QuarkusTest
@QuarkusTestResource(LocalDeployment.class)
@WithFunction(FunctionType.FUNQY_CLOUD_EVENTS)
class RespotFunctionsTest {
  private static final String TYPE = "google.cloud.pubsub.topic.v1.messagePublished";

  @Inject RespotFunctions functions;
  private final FunctionEnvironment environment =
      FunctionEnvironment.read(
          name -> ConfigProvider.getConfig().getConfigValue(name).getRawValue());
  private final Settings settings = environment.settings();
  private final Ports ports =
      GoogleCloud.ports(
          environment.connection(),
          settings.deployment(),
          "",
          (severity, event, message, fields) -> {});

  @Test
  void aCommandIsAcknowledgedEachTimeAndHeldToTheSettings() {
    String file =
        "{name: run, command: x, zones: us-central1-a, vm: {machineType: e2-small}, serviceAccount: a@elsewhere.iam.gserviceaccount.com}";
    Command.Request submit =
        new Command.Request(
            "first",
            Command.Verb.SUBMIT,
            new TaskId("run", "abcdef"),
            "",
            TaskDocument.of("run.yaml", file, List.of()),
            null,
            null,
            false,
            null,
            null);

    post(Json.write(submit)).statusCode(200);
    post(Json.write(submit)).statusCode(200);

    assertThat(receipt("first").refusal())
        .contains("allowed_service_accounts", settings.deployment().trainingAccount());
  }

  @Test
  void aCommandThatOnlyALaterReleaseKnowsIsLeftForRedelivery() {
    post("{\"formatVersion\":4,\"type\":\"sweep\"}").statusCode(500);
    post("{\"formatVersion\":1,\"type\":\"refresh\"}").statusCode(500);

    assertThat(rejected()).noneMatch(text -> text.contains("formatVersion"));
  }

  @Test
  void badInputIsAcknowledgedAndKept() {
    post("not a command").statusCode(200);

    assertThat(rejected()).contains("not a command");
  }

  @Test
  void theEventsFunctionIsWiredToTheEventsHandler() {
    byte[] body = envelope("", Map.of(Canaries.ATTRIBUTE, "bird")).getBytes(UTF_8);
    functions.onEvent(
        CloudEventBuilder.v1()
            .withId("1")
            .withType(TYPE)
            .withSource(URI.create("test"))
            .withData(body)
            .build());

    assertThat(receipt(Canaries.Stage.EVENTS.receiptId("bird")).message()).isEqualTo("passed");
  }

  private static ValidatableResponse post(String data) {
    return given()
        .headers(
            Map.of("ce-id", "1", "ce-specversion", "1.0", "ce-type", TYPE, "ce-source", "test"))
        .contentType("application/json")
        .body(envelope(data, Map.of()))
        .post()
        .then();
  }

  private static String envelope(String data, Map<String, String> attributes) {
    Map<String, ?> message = Map.of("data", data.getBytes(UTF_8), "attributes", attributes);
    return Json.MAPPER.valueToTree(Map.of("message", message)).toString();
  }

  private Receipt receipt(String id) {
    return new DocumentStore(ports.store())
        .get(settings.paths().receipt(id), Receipt.class)
        .orElseThrow();
  }

  private List<String> rejected() {
    return new Rejections(ports, settings.paths())
        .list().stream().map(kept -> new String(kept.message().data(), UTF_8)).toList();
  }
}
