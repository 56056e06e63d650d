package dev.respot.cli;

import dev.respot.cli.command.RootCommand;

/** Where the {@code respot} command starts. */
public final class Respot {
  private Respot() {}

  public static void main(String[] arguments) {
    // Libraries leave threads behind, which would keep the process alive after an Error.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, thrown) -> {
              try {
                thread.getThreadGroup().uncaughtException(thread, thrown);
              } finally {
                System.exit(1);
              }
            });
    System.exit(RootCommand.runInProcess(arguments));
  }
}
