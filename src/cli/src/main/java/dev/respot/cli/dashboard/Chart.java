package dev.respot.cli.dashboard;

import dev.respot.base.Durations;
import dev.respot.base.Sizes;
import dev.respot.record.Utilisation;
import dev.respot.view.UsageSeries;
import dev.respot.view.UsageSeries.Point;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One figure over an attempt, as lines in a box of 100 by 100.
 *
 * @param top what the box's upper edge stands for, and {@code length} its right edge
 */
record Chart(String name, String latest, String top, String length, List<String> lines) {
  private static final int MAX_GPUS = 16;

  static List<Chart> of(UsageSeries series, Utilisation machine) {
    List<Point> points = series.points().stream().filter(Objects::nonNull).toList();
    DoubleFunction<String> percent = value -> Math.round(value) + "%";
    DoubleFunction<String> bytes = value -> Sizes.format((long) value);
    return Stream.of(
            chart("GPU", points, Point::gpuPercent, 100, percent),
            chart(
                "GPU memory",
                points,
                Point::gpuMemoryBytes,
                Objects.requireNonNullElse(machine.gpuMemoryBytes(), 0L),
                bytes),
            chart("CPU", points, point -> List.of(point.cpuPercent()), 100, percent),
            chart(
                "Memory",
                points,
                point -> List.of(point.memoryBytes()),
                machine.memoryBytes(),
                bytes),
            chart("Disk", points, point -> List.of(point.diskBytes()), machine.diskBytes(), bytes))
        .flatMap(Optional::stream)
        .toList();
  }

  /** There is a line for each of a point's values, and no chart if no point has any. */
  private static Optional<Chart> chart(
      String name,
      List<Point> points,
      Function<Point, List<? extends @Nullable Number>> values,
      long top,
      DoubleFunction<String> words) {
    Point last =
        points.stream()
            .filter(point -> values.apply(point).stream().anyMatch(Objects::nonNull))
            .reduce((a, b) -> b)
            .orElse(null);
    if (last == null || top <= 0) {
      return Optional.empty();
    }
    double seconds = Math.max(1, last.seconds());
    List<String> lines = new ArrayList<>();
    for (int line = 0; line < Math.min(MAX_GPUS, values.apply(last).size()); line++) {
      StringBuilder steps = new StringBuilder();
      double from = 0;
      for (Point point : points) {
        List<? extends @Nullable Number> all = values.apply(point);
        Number value = line < all.size() ? all.get(line) : null;
        double to = 100 * point.seconds() / seconds;
        if (value != null) {
          double height = 100 - 100 * Math.min(1, value.doubleValue() / top);
          steps.append(
              String.format(Locale.ROOT, "%.1f,%.1f %.1f,%.1f ", from, height, to, height));
        }
        from = to;
      }
      lines.add(steps.toString());
    }
    double latest =
        values.apply(last).stream()
            .filter(Objects::nonNull)
            .mapToDouble(Number::doubleValue)
            .average()
            .orElse(0);
    return Optional.of(
        new Chart(
            name,
            words.apply(latest),
            words.apply((double) top),
            Durations.format(Duration.ofSeconds((int) seconds)),
            lines));
  }
}
