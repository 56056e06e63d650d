package dev.respot.decide.phase;

/** Something that a phase asks to have observed. */
public enum Need {
  REPORTS,
  /** The reports, read only after the units: rule 1 takes an attempt's last word from them. */
  LAST_REPORTS,
  ORDERS,
  HEARTBEATS,
  FOLDER
}
