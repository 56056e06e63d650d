package dev.respot.task;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a task's data lies, as it was seen when the task was accepted. Locations are Cloud
 * Storage's, in lower case.
 *
 * @param inputBytes by location
 */
public record Footprint(Map<String, Long> inputBytes, @Nullable String checkpointLocation) {
  public static final Footprint NONE = new Footprint(Map.of(), null);
}
