package dev.respot.sim;

/** A safeguard taken away, to show that the simulation would notice its loss. */
enum Sabotage {
  NONE,
  NO_COMPARE_AND_SWAP,
  AGENT_IGNORES_ORDERS,
  UNKNOWN_CALL_NOT_REPEATED,
  NO_SWEEP,
  SLOTS_NOT_EXCLUSIVE,
  SUCCESS_ASSUMED
}
