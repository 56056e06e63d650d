package dev.respot.cli.command;

import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Host;
import dev.respot.machine.Capacity;
import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "preempt",
    description = "A drill: have the cloud really preempt the task's machine.")
final class PreemptCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", description = "The task's name.")
  String task;

  @Option(
      names = "--worker",
      paramLabel = "N",
      description = "The host, from 0, whose VM, node or slice goes. With Pathways: the slice.")
  int worker;

  @Override
  public Integer call() {
    Client client = connect();
    TaskRecord record = client.require(task);
    Attempt attempt = record.attempt();
    if (attempt == null || attempt.end() != null) {
      return fail("task %s has no running machine to preempt. %s", task, record.note());
    }
    Host host = Host.toPreempt(client, record.spec(), attempt.units(), worker);
    Unit unit = host.unit();
    if (unit.capacity() != Capacity.SPOT) {
      return fail(
          "task %s runs on %s capacity, which cannot be preempted", task, unit.capacity().words());
    }
    Outcome outcome = host.backend().preempt(unit, host.node());
    if (outcome instanceof Outcome.Refused refused) {
      return fail("could not preempt %s: %s", unit.name(), refused.refusal().detail());
    } else if (outcome instanceof Outcome.Unknown unknown) {
      return fail(
          "the cloud did not answer, and may still preempt %s: %s", unit.name(), unknown.why());
    }
    terminal()
        .say(
            "Preempting "
                + unit.name()
                + " in "
                + unit.zone()
                + " (attempt "
                + attempt.number()
                + ").");
    return DONE;
  }
}
