package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.yaml.snakeyaml.Yaml;

/** The examples as they are, on the real frameworks. docs/internals/testing.md has the command. */
@EnabledIfSystemProperty(named = FrameworksIT.PREFIX, matches = ".+")
class FrameworksIT {
  /** Names a Python environment that already has the examples' requirements. */
  static final String PREFIX = "respot.frameworks";

  private static final Duration PATIENCE = Duration.ofMinutes(5);

  /** Prints a digest of the weights in the one file that matches a pattern. */
  private static final String DIGEST =
      """
      import glob, hashlib, sys, safetensors.torch, torch
      (path,) = glob.glob(sys.argv[1])
      is_lightning = path.endswith(".ckpt")
      weights = torch.load(path)["state_dict"] if is_lightning else safetensors.torch.load_file(path)
      assert weights
      print(hashlib.sha256(safetensors.torch.save(weights)).hexdigest())
      """;

  enum Example {
    HUGGINGFACE("count-gpt2", "model.safetensors", 300),
    LIGHTNING("sine-lightning", "lightning_logs/*/checkpoints/epoch=9-*.ckpt", 4500),
    ACCELERATE("sine-accelerate", "final/model.safetensors", 2);

    final String task;
    final String weights;
    final long thirdSave;

    Example(String task, String weights, long thirdSave) {
      this.task = task;
      this.weights = weights;
      this.thirdSave = thirdSave;
    }

    Path file(String name) {
      return Rig.ROOT.resolve("examples").resolve(name().toLowerCase(Locale.ROOT)).resolve(name);
    }
  }

  @TempDir private Path scratch;
  private Process cloud;

  /** In a process of its own, since its machines take their environment from it. */
  @BeforeEach
  void startCloud() throws IOException {
    cloud =
        prepare(
                scratch.resolve("cloud.log"),
                List.of(Rig.ROOT.resolve("respot").toString(), "local"))
            .start();
    await().atMost(PATIENCE).until(() -> Files.exists(scratch.resolve("cloud/ready")));
  }

  @AfterEach
  void stopCloud() throws InterruptedException {
    cloud.destroy();
    cloud.waitFor();
  }

  @ParameterizedTest
  @EnumSource
  void preemptedTwiceItEndsWithTheWeightsOfAnUninterruptedRun(Example example) throws Exception {
    respot("submit", example.file("task.yaml").toString(), folder(example));
    preemptOnceItHasSaved(example, 1);
    long resumed =
        await()
            .atMost(PATIENCE)
            .until(
                () -> json("status", example.task, "--json").at("/attempts/1/resumedFromStep"),
                JsonNode::isNumber)
            .asLong();
    preemptOnceItHasSaved(example, resumed + 1);

    JsonNode attempts = finish(example).get("attempts");
    assertThat(attempts.findValuesAsText("reason"))
        .containsExactly("PREEMPTED", "PREEMPTED", "SUCCEEDED");
    assertThat(attempts.at("/2/resumedFromStep").asLong()).isGreaterThan(resumed);
    // Starting over would give the same weights.
    assertThat(attempts.at("/1/resumeCheck").asText()).isEqualTo("CONFIRMED");
    assertThat(attempts.at("/2/resumeCheck").asText()).isEqualTo("CONFIRMED");
    respot("download", example.task, scratch.resolve("resumed").toString());
    runUninterrupted(example);
    assertThat(digest("resumed/" + example.weights)).isEqualTo(digest("out/" + example.weights));
  }

  @ParameterizedTest
  @EnumSource
  void withNeitherTheHookNorItsFlagItPausesAndLosesNoSave(Example example) throws Exception {
    respot(
        "submit",
        example.file("task.yaml").toString(),
        folder(example),
        "--set=resume=",
        "--set=hooks=false");
    preemptOnceItHasSaved(example, example.thirdSave);

    JsonNode paused = finish(example);
    assertThat(paused.get("state").asText()).isEqualTo("PAUSED");
    assertThat(paused.at("/attempts/1/resumeCheck").asText()).isEqualTo("IGNORED");
    assertThat(paused.get("message").asText()).contains("started over", "resume.args");

    respot("resume", "-f", example.file("task.yaml").toString(), folder(example));
    JsonNode mended = finish(example);
    assertThat(mended.get("state").asText()).isEqualTo("SUCCEEDED");
    assertThat(mended.at("/attempts/2/resumeCheck").asText()).isEqualTo("CONFIRMED");
    assertThat(mended.at("/attempts/2/resumedFromStep"))
        .isEqualTo(paused.at("/attempts/1/resumedFromStep"));
  }

  private static String folder(Example example) {
    return "--set=checkpoints={uri: 'gs://my-bucket/%s', localDir: out}".formatted(example.task);
  }

  private void preemptOnceItHasSaved(Example example, long step) {
    String uri = "gs://my-bucket/" + example.task;
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(300))
        .failFast(
            () -> assertThat(respot("status", example.task)).containsAnyOf("WAITING", "RUNNING"))
        .until(() -> json("checkpoints", uri, "--json").at("/resume/step").asLong() >= step);
    respot("preempt", example.task);
  }

  private JsonNode finish(Example example) {
    JsonNode status = json("wait", example.task, "--timeout", "5m", "--json");
    System.out.println(respot("status", example.task));
    return status;
  }

  private void runUninterrupted(Example example) throws Exception {
    JsonNode task =
        Json.MAPPER.valueToTree(new Yaml().load(Files.readString(example.file("task.yaml"))));
    for (String file : List.of("train.py", "requirements.txt")) {
      Files.copy(example.file(file), scratch.resolve(file));
    }
    run(List.of("bash", "-e", "-c", task.get("setup").asText()));
    // Through env, because Java would look the program up on its own PATH.
    Stream<String> command = task.get("command").valueStream().map(JsonNode::asText);
    run(Stream.concat(Stream.of("env"), command).toList());
  }

  private String digest(String pattern) throws Exception {
    return run(List.of("env", "python3", "-c", DIGEST, pattern));
  }

  /** Whatever it exits with, since waiting for a task that pauses is no success. */
  private JsonNode json(Object... arguments) {
    return Rig.respotAt(scratch.resolve("cloud"), arguments).json();
  }

  private String respot(Object... arguments) {
    return Rig.okAt(scratch.resolve("cloud"), arguments).out();
  }

  private String run(List<String> command) throws Exception {
    Path errors = scratch.resolve("errors.log");
    Process process = prepare(errors, command).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s: %s", command, Files.readString(errors)).isZero();
    return output;
  }

  private ProcessBuilder prepare(Path errors, List<String> command) {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(scratch.toFile()).redirectError(errors.toFile());
    Map<String, String> env = builder.environment();
    env.remove("RESPOT_PROJECT");
    env.put("RESPOT_LOCAL", scratch.resolve("cloud").toString());
    env.put("PATH", Path.of(System.getProperty(PREFIX), "bin") + ":" + env.get("PATH"));
    // Nothing leaves the machine, and one thread makes the arithmetic repeatable.
    env.putAll(Map.of("PIP_NO_INDEX", "1", "HF_HUB_OFFLINE", "1", "OMP_NUM_THREADS", "1"));
    return builder;
  }
}
