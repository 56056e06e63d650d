package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.gcp.events.EventFile;
import dev.respot.gcp.events.Payloads;
import dev.respot.gcp.events.SavedEvent;
import dev.respot.termination.MachineEvent.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sink's filter passes every log entry that the handler acts on. */
class TerraformSinkTest {
  private static final Pattern COMPARISON = Pattern.compile("([\\w.]+) (=~?) \"([^\"\\\\]*)\"");
  private static final String FILTER =
      Stream.of("sink.filter", "gke.filter")
          .map(file -> TerraformSource.read(TerraformSource.MODULE.resolve(file)).strip())
          .collect(joining("\n"))
          .replace("${namespace}", "ours");

  @Test
  void passesTheSampleEvents() throws IOException {
    assertPassesAllIn(Rig.ROOT.resolve("events"));
  }

  @Test
  void passesTheSharedEvents() throws IOException {
    Path folder = Rig.ROOT.resolve("../shared/events");
    assumeTrue(Files.isDirectory(folder));
    assertPassesAllIn(folder);
  }

  /** Covers the methods of which there is no sample, and keeps the rest from waking a function. */
  @Test
  void agreesWithTheDecoderOnEveryWordItKnows() {
    Path decoder = Rig.ROOT.resolve("src/gcp/src/main/java/dev/respot/gcp/vm/ComputeEvents.java");
    List<String> verbs = TerraformSource.all("\"([a-zA-Z.]+)\"", TerraformSource.read(decoder));
    assertThat(verbs).contains("preempted", "bulkInsert", "migrateOnHostMaintenance");
    for (String verb : verbs) {
      for (String version : List.of("", "v1.", "beta.")) {
        JsonNode entry = entry("compute", "activity", version + "compute.instances." + verb);
        assertThat(passes(entry)).as(verb).isEqualTo(isActedOn(entry));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "tpu, system_event, tpu.nodes.terminate, true",
    "tpu, activity, google.cloud.tpu.v2.Tpu.CreateQueuedResource, true",
    "tpu, activity, google.cloud.tpu.v2alpha1.Tpu.DeleteNode, true",
    "tpu, activity, google.cloud.tpu.v2.Tpu.StopNode, true",
    "tpu, data_access, google.cloud.tpu.v2.Tpu.GetNode, false",
    "compute, activity, beta.compute.regionInstances.bulkInsert, true",
    "compute, activity, v1.compute.instances.deleteAccessConfig, false",
    "compute, activity, v1.compute.disks.delete, false",
    "compute, data_access, v1.compute.instances.get, false",
    "run, system_event, google.cloud.run.v1.Services.ReplaceService, false"
  })
  void passesMachinesLivesAndNothingElse(String service, String log, String method, boolean pass) {
    assertThat(passes(entry(service, log, method))).isEqualTo(pass);
  }

  @Test
  void agreesWithTheDecoderOnKubernetesEventsInItsOwnNamespace() {
    Path decoder =
        Rig.ROOT.resolve("src/gcp/src/main/java/dev/respot/gcp/gke/KubernetesEvents.java");
    List<String> reasons =
        TerraformSource.all(
            "([A-Z][a-zA-Z]+)", TerraformSource.read(decoder) + FILTER + " Pulling");
    assertThat(reasons).contains("Killing", "FailedScaleUp");

    for (String reason : reasons) {
      ObjectNode entry =
          Json.MAPPER.createObjectNode().put("logName", "projects/my-project/logs/events");
      ObjectNode about =
          entry.putObject("jsonPayload").put("reason", reason).putObject("involvedObject");
      about.put("namespace", "ours");
      assertThat(passes(entry)).as(reason).isEqualTo(isActedOn(entry));
      about.put("namespace", "theirs");
      assertThat(passes(entry)).isFalse();
    }
  }

  private static void assertPassesAllIn(Path folder) throws IOException {
    List<JsonNode> entries = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(f -> f.toString().matches(".*\\.(json|yaml|csv)")).toList()) {
        for (Message message : messagesIn(file)) {
          if (isActedOn(message)) {
            entries.add(Json.MAPPER.readTree(message.data()));
          }
        }
      }
    }
    // Operations, Batch's notifications and the retired activity log are no audit entries.
    assertThat(entries)
        .filteredOn(entry -> entry.has("protoPayload"))
        .hasSizeGreaterThan(10)
        .allMatch(TerraformSinkTest::passes);
  }

  private static List<Message> messagesIn(Path file) throws IOException {
    List<Message> messages = new ArrayList<>();
    try (InputStream bytes = Files.newInputStream(file)) {
      EventFile.read(
          file.toString(),
          bytes,
          new EventFile.Visitor() {
            @Override
            public void event(SavedEvent event) {
              messages.add(event.message().get());
            }

            @Override
            public void problem(String message) {
              throw new AssertionError(message);
            }
          });
    }
    return messages;
  }

  private static boolean isActedOn(JsonNode entry) {
    return isActedOn(new Message(entry.toString().getBytes(UTF_8), Map.of()));
  }

  private static boolean isActedOn(Message message) {
    return !Set.of(Kind.OTHER, Kind.UNREADABLE).contains(Payloads.decode(message).kind());
  }

  private static JsonNode entry(String service, String log, String method) {
    ObjectNode entry = Json.MAPPER.createObjectNode();
    entry
        .put("logName", "projects/my-project/logs/cloudaudit.googleapis.com%2F" + log)
        .putObject("protoPayload")
        .put("serviceName", service + ".googleapis.com")
        .put("methodName", method);
    return entry;
  }

  /**
   * Reads the little of Logging's query language that the filter uses, and fails on the rest. OR
   * binds tighter than AND there, so an AND must be in brackets.
   */
  private static boolean passes(JsonNode entry) {
    return Stream.of(FILTER.split("\\s+OR "))
        .map(term -> term.matches("\\(.*\\)") ? inside(term).split(" AND ") : new String[] {term})
        .anyMatch(comparisons -> Stream.of(comparisons).allMatch(each -> holds(each, entry)));
  }

  private static String inside(String brackets) {
    return brackets.substring(1, brackets.length() - 1);
  }

  private static boolean holds(String comparison, JsonNode entry) {
    Matcher parts = COMPARISON.matcher(comparison);
    assertThat(parts.matches()).as("a comparison that this test reads: %s", comparison).isTrue();
    String value = entry.at("/" + parts.group(1).replace('.', '/')).asText();
    return parts.group(2).equals("=")
        ? value.equalsIgnoreCase(parts.group(3))
        : Pattern.compile(parts.group(3)).matcher(value).find();
  }
}
