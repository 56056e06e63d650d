package dev.respot.view;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One worker's use of its machine over an attempt, as its agent stores it for the charts. */
public record UsageSeries(List<Point> points) {
  /** The agent keeps 240 points, of about 400 bytes with sixteen GPUs. */
  static final int MAX_BYTES = 256 << 10;

  /**
   * The time since the point before it. The lists have an entry for each GPU.
   *
   * @param seconds since the command started
   */
  public record Point(
      double seconds,
      double cpuPercent,
      long memoryBytes,
      long diskBytes,
      List<@Nullable Double> gpuPercent,
      List<@Nullable Long> gpuMemoryBytes) {}
}
