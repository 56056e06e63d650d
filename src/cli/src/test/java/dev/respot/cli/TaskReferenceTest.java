package dev.respot.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.respot.base.BadInput;
import dev.respot.cli.client.PipelineSubmission;
import dev.respot.cli.client.Submission;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cloud.Json;
import dev.respot.command.PipelineDocument;
import dev.respot.pipeline.file.Pipeline;
import dev.respot.pipeline.file.PipelineFile;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;

/** The parser, the schema, the reference and the examples all tell of the same task file. */
class TaskReferenceTest {
  private static final Path ROOT = Path.of(System.getProperty("respot.root"));
  private static final Pattern YAML_BLOCK = Pattern.compile("(?s)```ya?ml\n(.*?)```");
  private static final String NONSENSE = "zzzzzzzzzzzzzzzz";
  private static final String BASE =
      """
      name: a
      setup: make
      command: train
      zones: [us-central1-a]
      checkpoints: {uri: gs://b/c}
      """;
  private static final Map<String, String> MACHINES =
      Map.of(
          "vm", "vm={machineType: n1-standard-8, count: 2}",
          "tpu", "tpu={acceleratorType: v4-8, runtimeVersion: v2}",
          "batch", "batch={machineType: n1-standard-8}",
          "gke", "gke={cluster: c, machineType: n1-standard-8}",
          "existingVm", "existingVm={name: a}");

  private static JsonSchema schema;

  /** Each part of the schema, by its dotted key. */
  private static final Map<String, JsonNode> PARTS = new TreeMap<>();

  @BeforeAll
  static void readTheSchema() throws IOException {
    JsonNode root = Json.MAPPER.readTree(Run.of("schema").out());
    schema = JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012).getSchema(root);
    collect("", root, root);
  }

  private static void collect(String key, JsonNode written, JsonNode root) {
    JsonNode part =
        written.has("$ref") ? root.at(written.get("$ref").asText().substring(1)) : written;
    PARTS.put(key, part);
    part.path("properties")
        .properties()
        .forEach(each -> collect(below(key, each.getKey()), each.getValue(), root));
    if (part.path("additionalProperties").has("properties")) {
      collect(below(key, "us-central1"), part.get("additionalProperties"), root);
    }
  }

  @Test
  void theSchemaHasTheParsersKeysChoicesAndRanges() {
    assertThat(PARTS).containsKeys("policy.elastic.waitLimit", "batch.accelerators.count");
    PARTS.forEach(
        (key, part) -> {
          if (part.has("properties")) {
            assertThat(choices(complaint(below(key, NONSENSE), "1")))
                .as(key)
                .containsExactlyInAnyOrderElementsOf(
                    part.get("properties").propertyStream().map(Map.Entry::getKey).toList());
          } else if (part.has("enum")) {
            assertThat(choices(complaint(key, NONSENSE)))
                .as(key)
                .containsExactlyInAnyOrderElementsOf(
                    part.get("enum").valueStream().map(JsonNode::asText).toList());
          } else if (part.has("maximum")) {
            assertThat(complaint(key, NONSENSE))
                .endsWith("from " + part.get("minimum") + " to " + part.get("maximum"));
          }
        });
  }

  @Test
  void theReferenceNamesEveryKey() throws IOException {
    String reference =
        Files.readString(ROOT.resolve("docs/tasks.md"))
            + Files.readString(ROOT.resolve("docs/gke.md"));

    assertThat(PARTS.keySet())
        .filteredOn(key -> !key.isEmpty() && !key.endsWith("us-central1"))
        .allSatisfy(
            key ->
                assertThat(reference)
                    .containsPattern("[`.]" + key.replaceFirst(".*\\.", "") + "[`.]"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "vm: {}",
        "vm: {machineType: e2-small, cuont: 2}",
        "vm: {machineType: e2-small}\npolicy: {maxRunTime: 5}"
      })
  void theSchemaFindsMistakes(String rest) {
    assertThat(schema.validate(tree(BASE + rest))).isNotEmpty();
  }

  static List<Path> examples() throws IOException {
    try (Stream<Path> files = Files.walk(ROOT.resolve("examples"))) {
      return files.filter(file -> file.toString().endsWith(".yaml")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("examples")
  void anExampleIsValidAndListed(Path file) throws IOException {
    String text = Files.readString(file);
    PipelineSubmission pipeline =
        PipelineSubmission.read(file, text, List.of(), unwatched()).orElse(null);
    if (pipeline == null) {
      Submission.read(file, List.of(), unwatched());
      assertThat(schema.validate(tree(text))).isEmpty();
    } else {
      assertValid(pipeline.pipeline());
    }
    assertThat(ROOT.resolve("examples/README.md"))
        .content()
        .contains("(" + ROOT.resolve("examples").relativize(file) + ")");
  }

  @Test
  void everyWholeTaskFileInTheDocsIsValid() throws IOException {
    List<String> tasks = new ArrayList<>();
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      for (Path page : Stream.concat(Stream.of(ROOT.resolve("README.md")), docs).toList()) {
        if (page.toString().endsWith(".md")) {
          YAML_BLOCK
              .matcher(Files.readString(page))
              .results()
              .map(block -> block.group(1))
              .filter(text -> text.lines().anyMatch(line -> line.matches("(name|pipeline):.*")))
              .forEach(tasks::add);
        }
      }
    }
    String job = Files.readString(ROOT.resolve("examples/tasks/job.json"));

    assertThat(tasks)
        .isNotEmpty()
        .allSatisfy(
            text -> {
              PipelineDocument pipeline = new PipelineDocument("docs", text, List.of(), Map.of());
              if (pipeline.isPipeline()) {
                assertValid(PipelineFile.parse(pipeline, file -> job, warning -> {}));
              } else {
                TaskFile.parse(new TaskDocument("docs", text, List.of(), job));
                assertThat(schema.validate(tree(text))).isEmpty();
              }
            });
  }

  private static void assertValid(Pipeline pipeline) {
    assertThat(pipeline.entries())
        .allSatisfy(entry -> assertThat(schema.validate(tree(entry.yaml()))).isEmpty());
  }

  /** What the parser says of a task that is right but for this key. */
  private static String complaint(String key, String value) {
    String form = key.replaceFirst("\\..*", "");
    List<String> overrides =
        new ArrayList<>(List.of(MACHINES.getOrDefault(form, MACHINES.get("vm"))));
    if (key.contains(".accelerators.")) {
      overrides.add(form + ".accelerators.type=nvidia-tesla-t4");
    }
    if (form.equals("gke")) {
      overrides.add("image=i");
    }
    if (key.startsWith("gke.pathways")) {
      overrides.add("gke={cluster: c, machineType: ct6e-standard-4t, topology: 2x2, count: 100}");
    }
    if (key.endsWith("cpus") && !form.equals("gke")) {
      overrides.add("vm.machineType=");
    }
    overrides.add(key + "=" + value);
    TaskDocument document = TaskDocument.of("t.yaml", BASE, overrides);
    return catchThrowableOfType(BadInput.class, () -> TaskFile.parse(document)).getMessage();
  }

  private static List<String> choices(String complaint) {
    return List.of(complaint.replaceFirst(".*use one of: ", "").split(", "));
  }

  private static String below(String key, String name) {
    return key.isEmpty() ? name : key + "." + name;
  }

  private static JsonNode tree(String yaml) {
    return Json.MAPPER.valueToTree(new Yaml().load(yaml));
  }

  private static Terminal unwatched() {
    return new Terminal(
        InputStream.nullInputStream(),
        new PrintWriter(new StringWriter()),
        new PrintWriter(new StringWriter()),
        Map.of(),
        false);
  }
}
