package dev.respot.record;

import static java.util.Objects.requireNonNull;

import dev.respot.base.Sizes;
import java.util.Collection;
import java.util.Comparator;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a command has made of its machine so far. Percentages are means, of all cores or all GPUs.
 *
 * @param memoryBytes what the machine has, like {@code diskBytes}; {@code gpuMemoryBytes} is one
 *     GPU's
 * @param gpuPercent null, like the other figures for GPUs, where none could be read
 * @param gpuIdleSeconds for how long every GPU has now been seen idle
 */
public record Utilisation(
    double cpuPercent,
    long peakMemoryBytes,
    long memoryBytes,
    long peakDiskBytes,
    long diskBytes,
    @Nullable Double gpuPercent,
    @Nullable Long peakGpuMemoryBytes,
    @Nullable Long gpuMemoryBytes,
    double gpuIdleSeconds) {

  /** A gang's mean percentages, and the peaks of its fullest member. Null if there is none. */
  public static @Nullable Utilisation ofAll(Collection<Utilisation> members) {
    return members.isEmpty()
        ? null
        : new Utilisation(
            requireNonNull(mean(members, Utilisation::cpuPercent)),
            requireNonNull(most(members, Utilisation::peakMemoryBytes)),
            requireNonNull(most(members, Utilisation::memoryBytes)),
            requireNonNull(most(members, Utilisation::peakDiskBytes)),
            requireNonNull(most(members, Utilisation::diskBytes)),
            mean(members, Utilisation::gpuPercent),
            most(members, Utilisation::peakGpuMemoryBytes),
            most(members, Utilisation::gpuMemoryBytes),
            members.stream().mapToDouble(Utilisation::gpuIdleSeconds).min().orElseThrow());
  }

  public String inWords() {
    return "CPU %d%%%s on average; at most disk %s of %s, %s"
        .formatted(
            Math.round(cpuPercent),
            gpuPercent == null ? "" : " and GPU " + Math.round(gpuPercent) + "%",
            Sizes.format(peakDiskBytes),
            Sizes.format(diskBytes),
            peaksInWords());
  }

  /** Like {@code memory 79.5 GiB of 83.0 GiB, GPU memory 39.4 GiB of 40.0 GiB}. */
  public String peaksInWords() {
    String host = "memory " + Sizes.format(peakMemoryBytes) + " of " + Sizes.format(memoryBytes);
    return peakGpuMemoryBytes == null || gpuMemoryBytes == null
        ? host
        : "%s, GPU memory %s of %s"
            .formatted(host, Sizes.format(peakGpuMemoryBytes), Sizes.format(gpuMemoryBytes));
  }

  private static @Nullable Double mean(
      Collection<Utilisation> members, Function<Utilisation, @Nullable Double> figure) {
    OptionalDouble mean =
        members.stream().map(figure).filter(Objects::nonNull).mapToDouble(it -> it).average();
    return mean.isPresent() ? Math.round(10 * mean.getAsDouble()) / 10.0 : null;
  }

  private static @Nullable Long most(
      Collection<Utilisation> members, Function<Utilisation, @Nullable Long> figure) {
    return members.stream()
        .map(figure)
        .filter(Objects::nonNull)
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
