package dev.respot.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.client.Client;
import dev.respot.cli.local.EmbeddedCloud;
import dev.respot.cli.terminal.Terminal;
import dev.respot.command.Command.Verb;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class StopRequestTest {
  @TempDir Path folder;

  @Test
  void aTaskThatHasEndedIsRefusedOnlyIfItWasNamed() throws IOException {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            new PrintWriter(out),
            new PrintWriter(err),
            Map.of("RESPOT_LOCAL", folder.toString()),
            false);
    Path file = Files.writeString(folder.resolve("t.yaml"), "{name: t, command: 'true', cpus: 2}");
    try (LocalCloud unused =
        EmbeddedCloud.start(
            folder, LocalOptions.DEFAULT, (severity, event, message, fields) -> {})) {
      assertThat(RootCommand.run(terminal, "submit", file.toString())).isZero();
      assertThat(RootCommand.run(terminal, "wait", "t")).isZero();
      Client client = Client.local(folder);

      assertThat(new StopRequest(client, terminal, false).stop(List.of("t"), Verb.CANCEL, true))
          .isEqualTo(Subcommand.DONE);
      assertThat(out.toString()).endsWith("t is SUCCEEDED.\n");
      assertThat(err.toString()).doesNotContain("already ended");

      assertThat(new StopRequest(client, terminal, true).stop(List.of("t"), Verb.CANCEL, true))
          .isEqualTo(Subcommand.BAD_INPUT);
      assertThat(err.toString()).contains("task t has already ended as SUCCEEDED");
    }
  }
}
