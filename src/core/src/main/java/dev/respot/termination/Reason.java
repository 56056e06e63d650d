package dev.respot.termination;

/** Why a machine, an attempt or a launch ended. */
public enum Reason {
  PREEMPTED,
  HOST_ERROR,
  MAINTENANCE,
  TIME_LIMIT,
  STOPPED,
  DELETED,
  GUEST_SHUTDOWN,
  OUT_OF_MEMORY,
  COMMAND_FAILED,
  STALLED,
  SUCCEEDED,
  CANCELLED,
  MOVED,
  NO_CAPACITY,
  QUOTA,
  LAUNCH_FAILED,
  UNKNOWN,
  /** The machine came, but could not be made ready: no Docker, no image or no working GPU. */
  BOOT_FAILED;

  /** Google ended the machine, so the task will want another. */
  public boolean isCloudsDoing() {
    return this == PREEMPTED || this == HOST_ERROR || this == MAINTENANCE || this == TIME_LIMIT;
  }

  /** The trainers are well when the attempt ends, and the task may go on from where they are. */
  public boolean leavesWorkToSave() {
    return this == PREEMPTED
        || this == MAINTENANCE
        || this == TIME_LIMIT
        || this == STOPPED
        || this == MOVED;
  }

  /** Someone asked for the end. Such a request also succeeds on a machine that has ended. */
  public boolean isRequested() {
    return this == STOPPED || this == DELETED;
  }

  /** The machine never came. */
  public boolean isRefusal() {
    return this == NO_CAPACITY || this == QUOTA || this == LAUNCH_FAILED;
  }
}
