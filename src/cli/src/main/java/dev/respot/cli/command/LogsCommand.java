package dev.respot.cli.command;

import dev.respot.cli.client.Client;
import dev.respot.cli.transfer.LogReader;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.Formats;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "logs", description = "Print a task's log, from boot and setup to its exit.")
final class LogsCommand extends Subcommand {
  private static final int DEFAULT_ATTEMPTS = 10;

  @Parameters(paramLabel = "TASK", description = "The task's name.")
  String task;

  @Option(
      names = "--attempt",
      paramLabel = "N",
      description = "Only this attempt. The default is the last 10.")
  @Nullable Integer only;

  @Option(
      names = "--worker",
      paramLabel = "N",
      description = "Which host, from 0, if there are several.")
  int worker;

  @Option(
      names = {"-f", "--follow"},
      description = "Keep printing, through relaunches, until the task ends or pauses.")
  boolean follow;

  private int current;
  private @Nullable LogReader reader;
  private boolean found;

  @Override
  public Integer call() {
    Client client = connect();
    TaskRecord first = client.require(task);
    if (only != null && (only < 1 || (only > first.attempts() && !follow))) {
      throw new BadInput(
          "--attempt: task "
              + task
              + " has had "
              + Formats.count(first.attempts(), "attempt")
              + ", numbered from 1");
    }
    current = only != null ? only : Math.max(1, first.attempts() - DEFAULT_ATTEMPTS + 1);
    if (only == null && current > 1) {
      terminal().note("Attempts before " + current + " are left out; ask for one with --attempt.");
    }
    TaskRecord last =
        client
            .awaitRecord(
                task, null, record -> printUpTo(client, record) || !follow || terminal().isCutOff())
            .orElseThrow();
    if (!found) {
      terminal()
          .note(
              "There is no log" + (worker == 0 ? "" : " of worker " + worker) + ". " + last.note());
    } else if (last.state() == TaskState.FAILED && only == null) {
      terminal().note(last.note());
    }
    return DONE;
  }

  /** Returns whether there is nothing more to wait for. */
  private boolean printUpTo(Client client, TaskRecord record) {
    while (current <= record.attempts()) {
      if (reader == null) {
        ObjectUri folder = client.paths.logs(record.id(), current).resolve(worker + "/");
        reader = new LogReader(client.ports.store(), folder);
      }
      found |= reader.printNew(terminal().out());
      if (record.attempt() != null && record.attempt().number() == current) {
        return false;
      } else if (only != null) {
        return true;
      }
      current++;
      reader = null;
    }
    return record.state().isAtRest();
  }
}
