package dev.respot.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Json;
import dev.respot.task.CheckpointSpec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * The judge for the agent's tests/cut_trainers.py, which generates trainers, cuts them at every
 * write and upload, and tries to resume from each folder. For more trainers than the few here:
 * {@code mvn test -pl src/core -Dtest=AnyTrainerTest -Drespot.trainers=300 -Drespot.seed=0}.
 */
class AnyTrainerTest {
  private static final CheckpointSpec SPEC = Bucket.AUTO.withLocalDir("out");

  @TempDir Path scratch;

  @Test
  void theRestoredFolderCanBeResumedFromAndHoldsTheNewestUploadedSave() {
    int seed = Integer.getInteger("respot.seed", 0);
    int trainers = Integer.getInteger("respot.trainers", 2);
    int cuts = cut(IntStream.range(seed, seed + trainers)).sum();
    assertThat(cuts).isGreaterThan(50 * trainers);
    System.out.printf("%d trainers, %,d cuts%n", trainers, cuts);
  }

  /** Each deletes its only save before it writes the next, so remnants of saves lie about. */
  @Test
  @EnabledIfSystemProperty(named = "respot.trainers", matches = ".+")
  void trainersThatMakeRoomFirstResumeToo() {
    assertThat(cut(IntStream.of(80, 87, 97))).hasSize(3).allMatch(cuts -> cuts > 50);
  }

  @Test
  void foldsSweepsAndStateUnderOtherNamesComeBack() {
    assertThat(judge("python3", "-B", "-m", "tests.other_shapes")).isPositive();
  }

  /** How often each seed's trainer was cut. */
  private IntStream cut(IntStream seeds) {
    return seeds
        .parallel()
        .map(seed -> judge("python3", "-B", "-m", "tests.cut_trainers", String.valueOf(seed)));
  }

  /** Answers the program until it ends, and says how often it asked. */
  private int judge(String... command) {
    return assertDoesNotThrow(
        () -> {
          Path errors = Files.createTempFile(scratch, "errors", "");
          Process python =
              new ProcessBuilder(command)
                  .directory(Path.of(System.getProperty("respot.root"), "src", "agent").toFile())
                  .redirectError(errors.toFile())
                  .start();
          int cuts = answerAll(python);
          assertThat(python.waitFor()).as(Files.readString(errors)).isZero();
          return cuts;
        });
  }

  private static int answerAll(Process python) throws IOException {
    int cuts = 0;
    try (BufferedReader questions = python.inputReader(UTF_8);
        Writer answers = python.outputWriter(UTF_8)) {
      for (String line = questions.readLine(); line != null; line = questions.readLine(), cuts++) {
        answers.append(answer(Json.MAPPER.readTree(line))).append('\n').flush();
      }
    }
    return cuts;
  }

  private static String answer(JsonNode question) throws IOException {
    Bucket bucket = new Bucket();
    for (JsonNode object : question.get("objects")) {
      bucket.putRecorded(object.get("uri").asText(), object);
    }
    CheckpointSpec spec =
        question.hasNonNull("keep") ? SPEC.withKeep(question.get("keep").asInt()) : SPEC;
    if (question.get("prune").asBoolean()) {
      Survey.prune(bucket, spec, Choice.NEWEST);
    }
    Findings found = Survey.beforeAttempt(bucket, spec, Choice.NEWEST);

    List<Artifact> none = List.of();
    return Json.write(
        Map.of(
            "deleted",
            bucket.deleted.stream().map(Bucket.ROOT::resolve).toList(),
            "manifest",
            new Manifest(
                "t",
                1,
                null,
                found.layout(),
                found.resume(),
                found.rejected(),
                none,
                none,
                none,
                found.folder(),
                false,
                null)));
  }
}
