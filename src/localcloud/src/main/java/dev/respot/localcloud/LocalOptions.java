package dev.respot.localcloud;

import dev.respot.cloudmodel.Guest;
import dev.respot.cloudmodel.Pace;
import dev.respot.machine.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a local cloud behaves.
 *
 * @param sweepEvery null for no sweep
 * @param concurrency how many messages are delivered at once
 * @param guests what runs on machines; null for real processes
 * @param machineEnv added to the environment of every machine
 * @param stockouts zones that start with no Spot capacity
 * @param quota how many machines each region may hold
 */
@RecordBuilder
public record LocalOptions(
    Pace pace,
    @Nullable Duration sweepEvery,
    int concurrency,
    Guest.@Nullable Factory guests,
    Map<String, String> machineEnv,
    List<Zone> stockouts,
    int quota)
    implements LocalOptionsBuilder.With {
  public static final LocalOptions DEFAULT =
      new LocalOptions(
          new Pace(Duration.ofMillis(200), Duration.ofSeconds(5), Duration.ofMillis(100)),
          Duration.ofSeconds(3),
          8,
          null,
          Map.of(),
          List.of(),
          Integer.MAX_VALUE);

  /** With that long between the notice of a preemption and the machine's end. */
  public LocalOptions withNotice(Duration notice) {
    return withPace(new Pace(pace.create(), notice, pace.delete()));
  }
}
