package dev.respot.placement;

import dev.respot.catalog.Egress;
import dev.respot.task.Footprint;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a task's data adds to an hour in each region: each launch reads its inputs and its
 * checkpoint, and each save goes back to the bucket.
 *
 * @param machines how many of them read the inputs
 * @param savedBytes the size of a checkpoint; zero until one has been seen
 * @param saveEvery null until it is known
 * @param workLeft null if it is not known
 */
public record DataCost(
    Footprint footprint,
    int machines,
    long savedBytes,
    @Nullable Duration saveEvery,
    @Nullable Duration workLeft) {
  /** How long a launch's reading is spread over, unless the work ends sooner. */
  private static final Duration USUAL_STAY = Duration.ofHours(12);

  private static final Duration SHORTEST = Duration.ofMinutes(1);

  public double usdPerHour(String region) {
    return overAStay(inputsUsd(region) + checkpointUsd(region)) + savesUsdPerHour(region);
  }

  /** Of an attempt whose command ran for that long. */
  public double usdOfAttempt(String region, boolean hasResumed, Duration ran) {
    return inputsUsd(region)
        + (hasResumed ? checkpointUsd(region) : 0)
        + savesUsdPerHour(region) * SpotRiskModel.hours(ran);
  }

  private double inputsUsd(String region) {
    return machines
        * footprint.inputBytes().entrySet().stream()
            .mapToDouble(place -> Egress.usd(place.getKey(), region, place.getValue()))
            .sum();
  }

  private double checkpointUsd(String region) {
    String bucket = footprint.checkpointLocation();
    return bucket == null ? 0 : Egress.usd(bucket, region, savedBytes);
  }

  private double savesUsdPerHour(String region) {
    return saveEvery == null ? 0 : checkpointUsd(region) / hours(saveEvery);
  }

  /** What is paid once for a launch, as a share of each of its hours. */
  double overAStay(double usd) {
    return usd
        / hours(workLeft == null || workLeft.compareTo(USUAL_STAY) > 0 ? USUAL_STAY : workLeft);
  }

  private static double hours(Duration time) {
    return SpotRiskModel.hours(Collections.max(List.of(time, SHORTEST)));
  }
}
