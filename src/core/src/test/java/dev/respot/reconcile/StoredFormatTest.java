package dev.respot.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.catalog.Catalog;
import dev.respot.checkpoint.Manifest;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.UnknownFields;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.PipelineRecord;
import dev.respot.lifecycle.Roster;
import dev.respot.lifecycle.Slot;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.store.CapacityLog;
import dev.respot.task.TaskDocument;
import dev.respot.termination.Report;
import dev.respot.termination.Testimony;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Objects as each format version wrote them. Every later release must open them whole. */
class StoredFormatTest {
  private static final Path STORED = Path.of("src/test/resources/stored");
  private static final Map<String, Class<?>> TYPES =
      Map.of(
          "record", TaskRecord.class,
          "change", Change.class,
          "command", Command.class,
          "orders", Orders.class,
          "report", Report.class,
          "manifest", Manifest.class,
          "receipt", Receipt.class,
          "testimony", Testimony.class,
          "rejected", Rejections.Rejected.class,
          "news", CapacityLog.Item.class);

  private static final Map<String, Class<?>> AFTER_THE_FIRST_RELEASE =
      Map.of(
          "pipeline", PipelineRecord.class,
          "roster", Roster.class,
          "slot", Slot.class,
          "catalog", Catalog.class,
          "document", TaskDocument.class);

  private static Class<?> typeOf(Path file) {
    return TYPES.getOrDefault(kind(file), AFTER_THE_FIRST_RELEASE.get(kind(file)));
  }

  static List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(STORED)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  private static String kind(Path file) {
    return file.getFileName().toString().replaceFirst("[-.].*", "");
  }

  @ParameterizedTest
  @MethodSource("files")
  void itOpensAndLosesNothing(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    Object opened = Json.read(bytes, typeOf(file), file);

    assertKept(Json.MAPPER.readTree(bytes), Json.MAPPER.readTree(Json.write(opened)), "");
  }

  private static void assertKept(JsonNode old, JsonNode now, String path) {
    if (old.isObject()) {
      old.properties()
          .forEach(
              field ->
                  assertKept(
                      field.getValue(), now.path(field.getKey()), path + "/" + field.getKey()));
    } else if (old.isArray()) {
      IntStream.range(0, old.size())
          .forEach(i -> assertKept(old.get(i), now.path(i), path + "/" + i));
    } else if (!path.equals("/formatVersion")) {
      assertThat(now).as(path).isEqualTo(old);
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void itKeepsItsVersionSoThatAnOlderReleaseReadsWhatItCan(Path file) throws IOException {
    Object opened = Json.read(Files.readAllBytes(file), typeOf(file), file);

    assertThat("v" + Json.MAPPER.readTree(Json.write(opened)).get("formatVersion"))
        .isEqualTo(file.getParent().getFileName().toString());
  }

  @Test
  void whatALaterReleaseAddedToARecordSurvivesASave() throws IOException {
    ObjectNode stored =
        (ObjectNode) Json.MAPPER.readTree(STORED.resolve("v1/record-vm.json").toFile());
    stored.withObject("/spec").putArray("after").add("clean");
    stored.withObject("/attempt/launch/units/0").put("rack", 7);
    TaskRecord record = Json.read(stored.toString().getBytes(UTF_8), TaskRecord.class, "r");

    JsonNode saved = UnknownFields.carry(stored, record, record.withNote("changed"));
    assertThat(saved.at("/spec/after/0").asText()).isEqualTo("clean");
    assertThat(saved.at("/attempt/launch/units/0/rack").asInt()).isEqualTo(7);
    assertThat(saved.get("note").asText()).isEqualTo("changed");
    assertThat(
            UnknownFields.carry(stored.deepCopy().put("formatVersion", 2), record, record)
                .get("formatVersion")
                .asInt())
        .isEqualTo(2);
    Attempt attempt = record.attempt();
    TaskRecord relaunched =
        record.withAttempt(attempt.withLaunch(attempt.launch().withRequestedAt(Instant.EPOCH)));
    assertThat(UnknownFields.carry(stored, record, relaunched).toString()).doesNotContain("rack");
    assertThat(UnknownFields.carry(stored, record, record.withAttempt(null)).has("attempt"))
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "record-vm, /spec/machine, backend",
    "record-vm, '', goal",
    "command-sweep, '', type"
  })
  void aValueThatOnlyALaterReleaseKnowsIsATransientFault(String name, String part, String field)
      throws IOException {
    Path file = STORED.resolve("v1/" + name + ".json");
    JsonNode stored = Json.MAPPER.readTree(file.toFile());
    ((ObjectNode) stored.at(part)).put(field, "LATER");

    assertThatThrownBy(() -> Json.read(stored.toString().getBytes(UTF_8), typeOf(file), "it"))
        .isInstanceOfSatisfying(
            CloudFault.class,
            fault -> assertThat(fault.kind()).isEqualTo(CloudFault.Kind.TRANSIENT))
        .hasMessageContaining("upgrade respot");
  }

  @Test
  void theFirstVersionHasAnObjectOfEveryKind() throws IOException {
    assertThat(
            files().stream()
                .filter(file -> file.getParent().endsWith("v" + Json.FORMAT_VERSION))
                .map(StoredFormatTest::kind))
        .containsAll(TYPES.keySet());
  }

  @Test
  void aRecordThatLacksAPartIsDamagedAndANewerOneIsATransientFault() throws IOException {
    ObjectNode record =
        (ObjectNode) Json.MAPPER.readTree(STORED.resolve("v1/record-vm.json").toFile());
    record.withObject("/spec").remove("zones");
    assertThatThrownBy(() -> Json.read(record.toString().getBytes(UTF_8), TaskRecord.class, "r"))
        .isInstanceOf(BadInput.class)
        .hasMessage("r is damaged: it has no zones");

    record.put("formatVersion", Json.LATEST_FORMAT_VERSION + 1);
    assertThatThrownBy(() -> Json.read(record.toString().getBytes(UTF_8), TaskRecord.class, "r"))
        .isInstanceOfSatisfying(
            CloudFault.class,
            fault -> assertThat(fault.kind()).isEqualTo(CloudFault.Kind.TRANSIENT));
  }
}
