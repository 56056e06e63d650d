package dev.respot.cli.client;

import dev.respot.backend.Unit;
import dev.respot.cloud.BadInput;
import dev.respot.gcp.GoogleBackend;
import dev.respot.task.MachineSpec;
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
            .orElseThrow(
                () ->
                    new BadInput(
                        "--worker: "
                            + worker
                            + " is out of range; write 0 to "
                            + (units.size() * hosts - 1)));
    GoogleBackend<MachineSpec> backend = GoogleBackend.of(client.ports.backends(), spec.machine());
    int hostsPerNode = Math.max(1, hosts / backend.variables(spec.machine(), units, unit).size());
    return new Host(backend, unit, worker % hosts / hostsPerNode, worker % hostsPerNode);
  }
}
