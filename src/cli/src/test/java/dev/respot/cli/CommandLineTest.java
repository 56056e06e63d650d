package dev.respot.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.command.RootCommand;
import dev.respot.cli.render.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** What the command does with no cloud. */
class CommandLineTest {
  private static final Path EVENTS = Path.of(System.getProperty("respot.root"), "events");

  @TempDir Path folder;

  @Test
  void everyCommandHasHelp() {
    for (Class<?> command :
        RootCommand.class.getAnnotation(CommandLine.Command.class).subcommands()) {
      String name = command.getAnnotation(CommandLine.Command.class).name();
      Run run = Run.of(name, "--help");
      assertThat(run.status()).isZero();
      assertThat(run.out()).contains("Usage: respot " + name);
    }
  }

  @Test
  void aCommandThatNeedsACloudRefusesWithoutOne() {
    Run run = Run.of("status");

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("RESPOT_PROJECT", "RESPOT_LOCAL");
  }

  @Test
  void aBadTaskFileIsRefusedBeforeAnyCloudIsAskedFor() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("t.yaml"),
            "name: a\nworkdir: gone\ncommand: x\nvm: {machineType: e2-small}\nzones: [us-east4-a]");

    Run run = Run.of("submit", file);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).startsWith("respot: " + file + ":2: workdir:").hasLineCount(1);
  }

  @Test
  void explainReadsFoldersAndStandardInputAndGoesOnPastABadFile() throws IOException {
    byte[] input = Files.readAllBytes(EVENTS.resolve("live-migration.json"));

    Run run = Run.reading(input, "explain", "--json", folder.resolve("missing"), "-", EVENTS);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("missing: no such file").hasLineCount(1);
    assertThat(run.out())
        .startsWith(
            "{\"reason\":null,\"project\":\"my-project\",\"zone\":\"us-central1-a\",\"machine\":\"web-1\"")
        .contains("\"PREEMPTED\"");
  }

  @Test
  void controlCodesInAnEventNeverReachTheTerminal() throws IOException {
    byte[] input =
        Files.readString(EVENTS.resolve("preempted.json"))
            .replace("trainer-1", "a\\u001b[2Jb\\u009b\\nc")
            .getBytes(UTF_8);

    assertThat(Run.reading(input, "explain").out() + Run.reading(input, "explain", "--json").out())
        .hasLineCount(2)
        .contains("ab? c in us-central1-a")
        .doesNotContain("\033", "\u009b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"=1+1|'=1+1", "@x|'@x", "-2|'-2", "a,\"b\"|\"a,\"\"b\"\"\"", "plain|plain"})
  void csvCellsAreInert(String text, String cell) {
    assertThat(Rows.csvCell(text)).isEqualTo(cell);
  }
}
