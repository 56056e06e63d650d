package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.client.Client;
import dev.respot.cli.terminal.Terminal;
import dev.respot.command.Command.Verb;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/**
 * Pausing and cancelling, which take effect once the command has stopped and uploaded.
 *
 * @param areNamed false if the tasks were chosen as unfinished, and so may end by themselves
 */
record StopRequest(Client client, Terminal terminal, boolean areNamed) {

  /** One task's refusal holds up no other. Returns the exit status. */
  int stop(List<String> asked, Verb verb, boolean wait) {
    Map<String, String> refusals = new ConcurrentHashMap<>();
    client
        .fanout()
        .each(
            asked,
            task -> {
              try {
                client.control(task, verb, UnaryOperator.identity());
              } catch (BadInput e) {
                if (areNamed || !hasEnded(task)) {
                  refusals.put(task, e.getMessage());
                }
              }
            });
    asked.stream().filter(refusals::containsKey).map(refusals::get).forEach(terminal::error);
    List<String> tasks = asked.stream().filter(task -> !refusals.containsKey(task)).toList();
    if (wait && !tasks.isEmpty() && !client.isLocal()) {
      terminal.note("Accepted. Waiting for the last upload; Ctrl-C ends only the waiting.");
    }
    for (String task : tasks) {
      TaskRecord record = wait ? client.awaitStop(task) : client.require(task);
      terminal.sayNow(
          task
              + " is "
              + (record.state().isAtRest() ? record.state() : "stopping")
              + (record.state() == TaskState.FAILED
                  ? ", and its machines are no longer kept."
                  : "."));
    }
    return refusals.isEmpty() ? Subcommand.DONE : Subcommand.BAD_INPUT;
  }

  private boolean hasEnded(String task) {
    return client.tasks.find(task).filter(record -> record.goal().isFinished()).isPresent();
  }
}
