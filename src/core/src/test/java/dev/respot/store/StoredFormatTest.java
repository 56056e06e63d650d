package dev.respot.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.agent.Orders;
import dev.respot.agent.Report;
import dev.respot.base.BadInput;
import dev.respot.catalog.Catalog;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Manifest;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.command.Command;
import dev.respot.command.Receipt;
import dev.respot.deployment.Deployment;
import dev.respot.deployment.Paths;
import dev.respot.pipeline.PipelineMembers;
import dev.respot.pipeline.PipelineRecord;
import dev.respot.record.Change;
import dev.respot.record.Launch;
import dev.respot.record.Slot;
import dev.respot.record.TaskRecord;
import dev.respot.store.legacy.RecordUpgrade;
import dev.respot.task.file.TaskDocument;
import dev.respot.termination.TerminationRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
  private static final Paths PATHS = new Paths(new Deployment("a-project", "respot"));
  private static final Map<String, Class<?>> TYPES =
      Map.of(
          "record", TaskRecord.class,
          "change", Change.class,
          "command", Command.class,
          "orders", Orders.class,
          "report", Report.class,
          "manifest", Manifest.class,
          "receipt", Receipt.class,
          "testimony", TerminationRecord.class,
          "rejected", Rejections.Rejected.class,
          "news", CapacityLog.Item.class);

  private static final Map<String, Class<?>> AFTER_THE_FIRST_RELEASE =
      Map.of(
          "pipeline", PipelineRecord.class,
          "roster", PipelineMembers.class,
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
    Object opened = open(file, new Bucket());

    ObjectNode stored = (ObjectNode) Json.MAPPER.readTree(bytes);
    // The first is tested below. The second only spared a handler some repeats.
    stored.remove(List.of("backlog", "toldThrough"));
    assertKept(stored, Json.MAPPER.readTree(Json.write(opened)), "");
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
  void itIsWrittenAgainInTheCurrentFormat(Path file) throws IOException {
    assertThat(Json.isCurrent(Json.bytes(open(file, new Bucket())))).isTrue();
  }

  private static Object open(Path file, ObjectStore store) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    return typeOf(file) == TaskRecord.class
        ? new RecordUpgrade(new DocumentStore(store), PATHS).open(bytes, file)
        : Json.read(bytes, typeOf(file), file);
  }

  @Test
  void aLaunchOfTheFirstFormatGetsItsOfferAndOrdersThatItsAgentReads() throws IOException {
    TaskRecord record =
        (TaskRecord) open(STORED.resolve("v1/record-vm-planned.json"), new Bucket());
    Launch launch = record.attempt() == null ? record.next() : record.attempt().launch();

    assertThat(launch.offer().machine()).isEqualTo(record.spec().machine());
    assertThat(launch.offer().price())
        .isEqualTo(record.spec().costSpec().typedPrice(launch.placement().zone()).orElseThrow());
    assertThat(launch.agentFormat()).isEqualTo(1);
  }

  @Test
  void changesThatTheTopicHadRefusedAreDeliveredAgainAndDeleteNothing() throws IOException {
    Change sample = (Change) open(STORED.resolve("v1/change-attempt-ended.json"), new Bucket());
    Bucket bucket = new Bucket();
    for (long sequence = 1; sequence <= 3; sequence++) {
      Change change = sample.withTask("task-0").withUid("qxdqxv").withSequence(sequence);
      new DocumentStore(bucket)
          .add(
              PATHS.history(change.taskId()).resolve("00000000" + sequence + ".json"),
              change.withStrandedParts(List.of(Bucket.ROOT)));
    }

    TaskRecord record = (TaskRecord) open(STORED.resolve("v2/record-backlog.json"), bucket);

    assertThat(record.outbox()).extracting(Change::sequence).containsExactly(1L, 2L);
    assertThat(record.outbox()).extracting(Change::strandedParts).containsOnlyNulls();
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
                .filter(file -> file.getParent().endsWith("v1"))
                .map(StoredFormatTest::kind))
        .containsAll(TYPES.keySet());
  }

  @Test
  void aRecordThatLacksAPartIsDamagedAndANewerOneIsATransientFault() throws IOException {
    ObjectNode record =
        (ObjectNode) Json.MAPPER.readTree(STORED.resolve("v1/record-vm.json").toFile());
    record.withObject("/spec").remove("zones");
    assertThatThrownBy(
            () ->
                new RecordUpgrade(new DocumentStore(new Bucket()), PATHS)
                    .open(record.toString().getBytes(UTF_8), "r"))
        .isInstanceOf(BadInput.class)
        .hasMessage("r is damaged: it has no zones");

    record.put("formatVersion", Json.FORMAT_VERSION + 1);
    assertThatThrownBy(
            () ->
                new RecordUpgrade(new DocumentStore(new Bucket()), PATHS)
                    .open(record.toString().getBytes(UTF_8), "r"))
        .isInstanceOfSatisfying(
            CloudFault.class,
            fault -> assertThat(fault.kind()).isEqualTo(CloudFault.Kind.TRANSIENT));
  }
}
