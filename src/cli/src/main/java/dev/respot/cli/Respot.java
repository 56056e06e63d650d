package dev.respot.cli;

import dev.respot.cli.command.RootCommand;

/** Where the {@code respot} command starts. */
public final class Respot {
  private Respot() {}

  public static void main(String[] arguments) {
    System.exit(RootCommand.runInProcess(arguments));
  }

  public static int run(Terminal terminal, String... arguments) {
    return RootCommand.run(terminal, arguments);
  }
}
