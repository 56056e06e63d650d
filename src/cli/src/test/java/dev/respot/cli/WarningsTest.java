package dev.respot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the command warns of in a task file. */
class WarningsTest {
  @TempDir Path folder;

  private Path task(String command) throws IOException {
    return Files.writeString(
        folder.resolve("t.yaml"),
        """
        name: a
        command: %s
        vm: {machineType: e2-small}
        zones: [us-east4-a]
        checkpoints: {uri: "gs://b/a"}
        resume: {args: [--from, "{checkpoint}"]}
        """
            .formatted(command));
  }

  @Test
  void aDryRunShowsWhatWasAdded() throws IOException {
    assertThat(Run.of("submit", "--dry-run", task("[sh, -c, train | tee log]")).err())
        .contains("It would run: sh -c 'train \"$@\" | tee log' bash")
        .doesNotContain("Warning");
  }

  @Test
  void aCacheKeyThatWillNotBeOnTheMachineIsWarnedOf() throws IOException {
    Run dry =
        Run.of(
            "submit",
            "--dry-run",
            task("train"),
            "--set=workdir=.",
            "--set=setup=make",
            "--set=inputs.in=gs://b/in",
            "--set=setupCache={paths: env, key: [t.yaml, in/list, '*.lock', requirments.txt]}");

    assertThat(dry.err().lines().filter(line -> line.startsWith("Warning")))
        .singleElement()
        .asString()
        .contains("setupCache.key: requirments.txt is not in the workdir");
  }

  @ParameterizedTest
  @CsvSource({
    "'[python3, train.py]', env.A=1, true",
    "cd . && ./train.py --fast, env.A=1, true",
    "python3 other.py, env.A=1, false",
    "python3 other.py, setup=python3 train.py --prepare, true",
    "python3 train.py, workdir=., false",
    "python3 train.py, image=python:3.12, false",
    "python3 ./train.py, 'inputs={train.py: gs://b/train.py}', false"
  })
  void aScriptThatWouldStayBehindIsWarnedOf(String command, String override, boolean staysBehind)
      throws IOException {
    Files.writeString(folder.resolve("train.py"), "");

    Run dry = Run.of("submit", "--dry-run", task(command), "--set=" + override);

    assertThat(dry.status()).as(dry.err()).isZero();
    assertThat(dry.err().contains("train.py will not be copied to the machine"))
        .as(dry.err())
        .isEqualTo(staysBehind);
  }

  @Test
  void aPipelineIsWarnedOfEachMissingFileOnce() throws IOException {
    Files.writeString(folder.resolve("train.py"), "");
    Path file =
        Files.writeString(
            folder.resolve("p.yaml"),
            """
            pipeline: p
            matrix: {n: [1, 2, 3]}
            defaults: {cpus: 2, setup: make, setupCache: {paths: env, key: Makefile}}
            tasks:
              - {name: "t{n}", command: "python3 train.py {n}"}
            """);

    assertThat(Run.of("submit", "--dry-run", file).err().lines())
        .filteredOn(line -> line.startsWith("Warning"))
        .satisfiesExactly(
            line -> assertThat(line).contains("p.yaml:3", "Makefile is not in the workdir"),
            line -> assertThat(line).contains("p.yaml:5", "train.py will not be copied"));
  }

  @Test
  void everyCommandThatReadsTheFileWarnsOfAGuess() throws IOException {
    Path file = task("\"train\\necho done\"");
    Run dry = Run.of("submit", "--dry-run", file);

    assertThat(dry.status()).isZero();
    for (Run run : new Run[] {dry, Run.of("submit", file), Run.of("resume", "-f", file)}) {
      assertThat(run.err()).startsWith("Warning: " + file + ":2: command: ").contains("\"$@\"");
    }
  }
}
