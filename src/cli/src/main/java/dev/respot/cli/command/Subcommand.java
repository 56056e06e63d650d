package dev.respot.cli.command;

import com.google.errorprone.annotations.FormatMethod;
import dev.respot.cli.client.Client;
import dev.respot.cli.terminal.Terminal;
import dev.respot.view.TaskList;
import java.util.concurrent.Callable;
import picocli.CommandLine.ParentCommand;

/** What every command can reach. */
abstract class Subcommand implements Callable<Integer> {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;

  @ParentCommand private RootCommand root;

  /** Tells of the records that could not be opened, and returns the exit status for that. */
  final int report(TaskList list) {
    list.problems().forEach(terminal()::error);
    return list.problems().isEmpty() ? DONE : FAILED;
  }

  /** Tells why the command could not do its work, and returns the exit status for that. */
  @FormatMethod
  final int fail(String format, Object... values) {
    terminal().error(format.formatted(values));
    return FAILED;
  }

  final Terminal terminal() {
    return root.terminal;
  }

  /** The named cloud, or else a client that can only show what it would send. */
  final Client connectIfNamed() {
    return Client.isNamed(root.project, terminal().env()) ? connect() : Client.unconnected();
  }

  final Client connect() {
    return Client.connect(root.project, root.deployment, terminal().env());
  }
}
