package dev.respot.task;

/** Where a task stands. */
public enum TaskState {
  WAITING,
  RUNNING,
  PAUSED,
  SUCCEEDED,
  FAILED,
  CANCELLED;

  public boolean isFinished() {
    return this == SUCCEEDED || this == FAILED || this == CANCELLED;
  }

  public boolean canResume() {
    return this == PAUSED || this == FAILED;
  }

  /** Nothing more happens to the task unless someone acts. */
  public boolean isAtRest() {
    return this == PAUSED || isFinished();
  }
}
