package dev.respot.cli;

import dev.respot.cli.command.RootCommand;
import dev.respot.cli.terminal.Terminal;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.stream.Stream;

/** One run of the command in this process, with no cloud named. */
public record Run(int status, String out, String err) {
  public static Run of(Object... arguments) {
    return reading(new byte[0], arguments);
  }

  static Run reading(byte[] input, Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input),
            new PrintWriter(out),
            new PrintWriter(err),
            Map.of(),
            false);
    int status =
        RootCommand.run(
            terminal, Stream.of(arguments).map(Object::toString).toArray(String[]::new));
    return new Run(status, out.toString(), err.toString());
  }
}
