package dev.respot.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cloud.Json;
import dev.respot.task.CheckpointSpec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A run of one of the agent's test programs. Each bucket that it printed as a line of JSON was
 * answered with the manifest that a new attempt would get.
 *
 * @param last the last of those buckets, as it was printed
 */
public record AgentRun(int questions, JsonNode last) {
  public static final CheckpointSpec SPEC = Bucket.AUTO.withLocalDir("out");

  public static AgentRun of(Path scratch, String module, Object... arguments) {
    List<String> command =
        Stream.concat(Stream.of("python3", "-B", "-m", "tests." + module), Stream.of(arguments))
            .map(String::valueOf)
            .toList();
    return assertDoesNotThrow(
        () -> {
          Path errors = Files.createTempFile(scratch, "errors", "");
          Process python =
              new ProcessBuilder(command)
                  .directory(Path.of(System.getProperty("respot.root"), "src", "agent").toFile())
                  .redirectError(errors.toFile())
                  .start();
          AgentRun run = answerAll(python);
          assertThat(python.waitFor()).as(Files.readString(errors)).isZero();
          return run;
        });
  }

  public static Bucket bucketOf(JsonNode question) throws IOException {
    Bucket bucket = new Bucket();
    for (JsonNode object : question.get("objects")) {
      bucket.putRecorded(object.get("uri").asText(), object);
    }
    return bucket;
  }

  public static Manifest manifest(ScanResult found) {
    return new Manifest(
        "t",
        1,
        null,
        found.layout(),
        found.resume(),
        found.rejected(),
        List.of(),
        found.files().files(),
        List.of(),
        found.folder(),
        false,
        null);
  }

  private static AgentRun answerAll(Process python) throws IOException {
    AgentRun run = new AgentRun(0, Json.MAPPER.nullNode());
    try (BufferedReader questions = python.inputReader(UTF_8);
        Writer answers = python.outputWriter(UTF_8)) {
      for (String line = questions.readLine(); line != null; line = questions.readLine()) {
        run = new AgentRun(run.questions + 1, Json.MAPPER.readTree(line));
        answers.append(answer(run.last)).append('\n').flush();
      }
    }
    return run;
  }

  private static String answer(JsonNode question) throws IOException {
    Bucket bucket = bucketOf(question);
    CheckpointSpec spec =
        question.hasNonNull("keep") ? SPEC.withKeep(question.get("keep").asInt()) : SPEC;
    if (question.get("prune").asBoolean()) {
      bucket.prune(spec, Choice.NEWEST);
    }
    return Json.write(
        Map.of(
            "deleted",
            bucket.deleted.stream().map(Bucket.ROOT::resolve).toList(),
            "manifest",
            manifest(CheckpointScan.beforeAttempt(bucket, spec, Choice.NEWEST))));
  }
}
