package dev.respot.checkpoint.mirror;

/** What an attempt's command had read of the restored saves when its folder was listed. */
public enum Reading {
  NOTHING,
  /** The agent could not watch. */
  UNKNOWN,
  ANOTHER,
  CHOSEN
}
