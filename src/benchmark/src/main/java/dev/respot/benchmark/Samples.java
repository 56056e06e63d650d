package dev.respot.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Repeated timings of one thing. */
final class Samples {
  private final List<Double> millis = new ArrayList<>();

  void add(Instant from, Instant to) {
    add(Duration.between(from, to));
  }

  void add(Duration time) {
    millis.add(time.toNanos() / 1e6);
  }

  double median() {
    return percentile(50);
  }

  /** In milliseconds, by nearest rank. */
  double percentile(int percent) {
    int rank = (int) Math.ceil(percent / 100.0 * millis.size());
    return millis.stream().sorted().toList().get(Math.max(0, rank - 1));
  }

  double times(Samples baseline) {
    return median() / baseline.median();
  }

  /** The median, with the 10th and 90th percentiles. */
  @Override
  public String toString() {
    double scale = median() < 500 ? 1 : 1000;
    String number = median() >= 500 && median() < 10_000 ? "%.2f" : "%.1f";
    String figure = number.formatted(median() / scale) + (scale == 1 ? " ms" : " s");
    return millis.size() == 1
        ? figure
        : "%s (%s–%s)"
            .formatted(
                figure,
                number.formatted(percentile(10) / scale),
                number.formatted(percentile(90) / scale));
  }
}
