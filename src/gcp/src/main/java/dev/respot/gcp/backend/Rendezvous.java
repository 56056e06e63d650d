package dev.respot.gcp.backend;

import java.util.Map;
import java.util.TreeMap;

/** How the members of a gang find one another. */
public final class Rendezvous {
  private static final String PORT = "29500";

  private Rendezvous() {}

  /** torchrun reads the PET_ names as its flags; other launchers read the plain ones. */
  public static Map<String, String> variables(int members, int rank, String firstAddress) {
    Map<String, String> variables = new TreeMap<>();
    if (members > 1) {
      Map.of(
              "NNODES",
              Integer.toString(members),
              "NODE_RANK",
              Integer.toString(rank),
              "MASTER_ADDR",
              firstAddress,
              "MASTER_PORT",
              PORT)
          .forEach((name, value) -> variables.putAll(Map.of(name, value, "PET_" + name, value)));
      // For one process on each machine; torchrun sets its own for the workers that it starts.
      variables.put("RANK", Integer.toString(rank));
      variables.put("WORLD_SIZE", Integer.toString(members));
    }
    return variables;
  }
}
