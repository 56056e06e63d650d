package dev.respot.cli.command;

import dev.respot.backend.Unit;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Host;
import dev.respot.cli.terminal.Terminal;
import dev.respot.record.TaskRecord;
import dev.respot.task.file.shell.ShellWord;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ssh",
    description =
        "Open a shell on the task's machine, through gcloud, or kubectl on GKE. A failed one is there for policy.keepFailedFor.")
final class SshCommand extends Subcommand {
  private static final int GRACE_SECONDS = 2;

  @Parameters(index = "0", paramLabel = "TASK", description = "The task's name.")
  String task;

  @Parameters(
      index = "1..*",
      paramLabel = "GCLOUD_FLAG",
      description =
          "After --: more for gcloud, like --tunnel-through-iap. On GKE: a command to run in place of bash.")
  List<String> flags = new ArrayList<>();

  @Option(
      names = "--worker",
      paramLabel = "N",
      description = "Which host, from 0, if there are several.")
  int worker;

  @Option(names = "--print", description = "Print the command, and do not run it.")
  boolean print;

  @Override
  public Integer call() throws InterruptedException {
    Client client = connect();
    TaskRecord record = client.require(task);
    List<Unit> units =
        record.attempt() != null
            ? record.attempt().units()
            : record.releasing().stream()
                .filter(each -> each.isKept(Instant.now()))
                .map(TaskRecord.PendingDeletion::unit)
                .toList();
    if (units.isEmpty()) {
      return fail(
          "task %s is %s and has no machine; policy.keepFailedFor keeps one after a failure",
          task, record.state());
    }
    Host host = Host.of(client, record.spec(), units, worker);
    List<String> command = host.backend().ssh(host.unit(), host.node(), host.index(), flags);
    String gcloudEndpoint =
        terminal().env().getOrDefault("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", "");
    boolean staysLocal =
        command.get(0).equals("gcloud")
            && gcloudEndpoint.startsWith(client.connection.endpoint() + "/");
    if (!print && (!client.isLocal() || staysLocal)) {
      return handOver(command, terminal());
    }
    terminal().say(ShellWord.joined(command));
    if (!print) {
      // It would go to Google Cloud, where this machine does not exist.
      terminal()
          .note(
              "On the local cloud that is not run: the machine is the folder "
                  + Client.localFolder(terminal().env())
                  + "/machines/"
                  + folderOf(host.unit(), worker)
                  + "-*");
    }
    return DONE;
  }

  private static String folderOf(Unit unit, int worker) {
    return unit.hostIds() == null ? unit.name() : unit.hostIds().get(worker);
  }

  static int handOver(List<String> command, Terminal terminal) throws InterruptedException {
    Runnable outlastIt = () -> ProcessHandle.current().children().forEach(SshCommand::outlast);
    Runtime.getRuntime().addShutdownHook(new Thread(outlastIt));
    try {
      return new ProcessBuilder(command).inheritIO().start().waitFor();
    } catch (IOException e) {
      terminal.error(
          command.get(0)
              + " could not be started; install it with the Google Cloud CLI, or use --print");
      return FAILED;
    }
  }

  /** Ctrl-C reaches gcloud too, which needs a moment to give the terminal back. A kill does not. */
  private static void outlast(ProcessHandle child) {
    if (child.onExit().completeOnTimeout(child, GRACE_SECONDS, TimeUnit.SECONDS).join().isAlive()) {
      child.descendants().forEach(ProcessHandle::destroy);
      child.destroy();
    }
  }
}
