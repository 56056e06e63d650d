package dev.respot.machine;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a machine must have, for a task that leaves its type to respot.
 *
 * @param gpus any one of these will do; empty for a machine with none
 * @param cpus the least
 * @param memoryGb the least, in GiB
 */
public record Requirements(List<Gpus> gpus, @Nullable Integer cpus, @Nullable Double memoryGb) {
  /** Like {@code A100 or L4 with 16+ vCPUs}. */
  public String words() {
    String sizes =
        Stream.of(
                cpus == null ? "" : cpus + "+ vCPUs",
                memoryGb == null ? "" : Math.round(memoryGb) + "+ GB")
            .filter(size -> !size.isEmpty())
            .collect(joining(" and "));
    String kind =
        gpus.isEmpty() ? "a machine" : gpus.stream().map(Gpus::words).collect(joining(" or "));
    return sizes.isEmpty() ? kind : kind + " with " + sizes;
  }
}
