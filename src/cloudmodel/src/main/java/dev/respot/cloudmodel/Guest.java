package dev.respot.cloudmodel;

import java.util.Map;

/** The software on one machine: a model of the agent, or the agent itself in a process. */
public interface Guest {
  /** Starts guests. */
  interface Factory {
    Guest boot(Host host);
  }

  /**
   * What a guest is told at boot.
   *
   * @param script the startup script
   * @param attributes the rest of what its metadata server tells
   * @param env what the service that runs the script adds to its environment
   * @param onPowerOff call it when the guest shuts the machine down
   */
  record Host(
      String name,
      String machineId,
      String script,
      Map<String, String> attributes,
      Map<String, String> env,
      Runnable onPowerOff) {}

  /** The metadata server begins to say that the machine is preempted. */
  void notice();

  /** The power button. The guest calls back if it halts before the power is cut. */
  void shutDown(Runnable halted);

  /** Everything stops at once. */
  void powerOff();

  /** The machine's disk is deleted. */
  default void discard() {}
}
