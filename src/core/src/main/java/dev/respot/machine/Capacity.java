package dev.respot.machine;

/** How a machine is paid for. */
public enum Capacity {
  SPOT("Spot"),
  ON_DEMAND("on-demand"),
  /** Queued for, then safe from preemption for up to seven days. */
  FLEX_START("flex-start");

  private final String words;

  Capacity(String words) {
    this.words = words;
  }

  public String words() {
    return words;
  }
}
