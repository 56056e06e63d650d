package dev.respot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.command.RootCommand;
import dev.respot.cli.local.EmbeddedCloud;
import dev.respot.cli.terminal.Terminal;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.machine.Zone;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Commands on a local cloud whose only task waits for capacity for ever. */
@Timeout(60)
class FollowingTest {
  @TempDir static Path folder;
  private static LocalCloud cloud;

  private final StringWriter err = new StringWriter();

  @BeforeAll
  static void submitATask() throws IOException {
    LocalOptions soldOut = LocalOptions.DEFAULT.withStockouts(List.of(new Zone("us-central1-a")));
    cloud = EmbeddedCloud.start(folder, soldOut, (severity, event, message, fields) -> {});
    Path file =
        Files.writeString(
            folder.resolve("t.yaml"),
            "{name: t, command: x, vm: {machineType: e2-small}, zones: us-central1-a}");
    assertThat(new FollowingTest().withNoReader("submit", file.toString())).isZero();
  }

  @AfterAll
  static void stop() throws IOException {
    cloud.close();
  }

  private int withNoReader(String... arguments) {
    PrintWriter out = new PrintWriter(Writer.nullWriter());
    out.close();
    out.println();
    Map<String, String> env = Map.of("RESPOT_LOCAL", folder.toString());
    return RootCommand.run(
        new Terminal(InputStream.nullInputStream(), out, new PrintWriter(err), env, false),
        arguments);
  }

  @Test
  void followingEndsWhenTheReaderHasGone() {
    assertThat(withNoReader("logs", "t", "--follow")).isZero();
    assertThat(withNoReader("status", "t", "--watch")).isZero();
  }

  @Test
  void aLabelThatMatchesNothingDoesNotMeanThatThereAreNoTasks() {
    withNoReader("status", "--label", "a=b");

    assertThat(err).hasToString("No task matches.\n");
  }

  @Test
  void refusalsComeInTheOrderOfTheNames() {
    assertThat(withNoReader("cancel", "z", "a")).isEqualTo(2);
    assertThat(err.toString()).containsSubsequence("called z;", "called a;");
  }
}
