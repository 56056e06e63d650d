package dev.respot.cli.client;

import dev.respot.backend.Unit;
import dev.respot.base.BadInput;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.machine.MachineSpec;
import dev.respot.task.TaskSpec;
import java.util.List;

/** One host of a task: a unit, a node of that unit, and a host of that node. */
public record Host(GoogleBackend<MachineSpec> backend, Unit unit, int node, int index) {

  /** The host of that worker, among units that are all alike. */
  public static Host of(Client client, TaskSpec spec, List<Unit> units, int worker) {
    int hosts = units.get(0).hosts();
    Unit unit =
        units.stream()
            .filter(each -> worker >= 0 && each.slot() == worker / hosts)
            .findFirst()
            .orElseThrow(() -> outOfRange(worker, units.size() * hosts));
    GoogleBackend<MachineSpec> backend = client.backend(spec);
    int hostsPerNode = Math.max(1, hosts / backend.variables(spec.machine(), units, unit).size());
    return new Host(backend, unit, worker % hosts / hostsPerNode, worker % hostsPerNode);
  }

  /** As {@link #of}. Where one head drives all the slices, it is those that are counted. */
  public static Host toPreempt(Client client, TaskSpec spec, List<Unit> units, int worker) {
    int machines = spec.machine().machines();
    if (machines <= units.size() * units.get(0).hosts()) {
      return of(client, spec, units, worker);
    } else if (worker < 0 || worker >= machines) {
      throw outOfRange(worker, machines);
    }
    return new Host(client.backend(spec), units.get(0), worker, 0);
  }

  private static BadInput outOfRange(int worker, int count) {
    return new BadInput("--worker: " + worker + " is out of range; write 0 to " + (count - 1));
  }
}
