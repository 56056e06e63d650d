package dev.respot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
