package dev.respot.gcp.backend;

import dev.respot.backend.Backend;
import dev.respot.backend.Backends;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Unit;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.stream.Stream;

/** A real backend, with what the CLI needs from it besides the port. */
public interface GoogleBackend<S extends MachineSpec> extends Backend<S> {
  /** The method, address and body of the request that {@link #ensure} would send. */
  String request(S spec, Unit unit, Boot boot);

  /** A drill: has the cloud preempt one node of the unit. */
  Outcome preempt(Unit unit, int node);

  /** The command that opens a shell on that host. */
  List<String> ssh(Unit unit, int node, int host);

  /** As above, with the user's own words: flags for gcloud, or a command to run in a pod. */
  default List<String> ssh(Unit unit, int node, int host, List<String> more) {
    return Stream.concat(ssh(unit, node, host).stream(), more.stream()).toList();
  }

  List<Finding> checkQuota(S spec, String project, String region);

  /** Whether the image and the machine types are still there. It is quick enough for a submit. */
  default List<Finding> checkExistence(S spec, String project, List<Zone> zones) {
    return List.of();
  }

  /** Quotas, the network and whatever else could keep the task out of these zones of one region. */
  default List<Finding> checkRegion(S spec, String project, List<Zone> zones) {
    return checkQuota(spec, project, zones.get(0).region());
  }

  /** What else the task needs in these zones of one region, to run as that account. */
  default List<Finding> checkAccess(S spec, String project, List<Zone> zones, String account) {
    return List.of();
  }

  /** The command that opens a shell on that VM of the unit's. */
  static List<String> sshToVm(Unit unit, String vm) {
    return List.of(
        "gcloud", "compute", "ssh", vm, "--project=" + unit.project(), "--zone=" + unit.zone());
  }

  /** The backend of a spec. */
  @SuppressWarnings("unchecked") // Backends pairs each spec with the backend of its type.
  static GoogleBackend<MachineSpec> of(Backends backends, MachineSpec spec) {
    return (GoogleBackend<MachineSpec>) backends.of(spec).backend();
  }
}
