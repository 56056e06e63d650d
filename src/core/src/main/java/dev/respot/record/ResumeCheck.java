package dev.respot.record;

/** Whether an attempt that was given a checkpoint went on from it (rule 6). */
public enum ResumeCheck {
  /** It read the checkpoint, or its next save is ahead of it. */
  CONFIRMED,
  /** It did neither, and has saved again from an earlier point. */
  IGNORED,
  /** There is no evidence either way. */
  UNCONFIRMED
}
