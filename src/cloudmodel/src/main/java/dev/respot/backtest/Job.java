package dev.respot.backtest;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a backtest must get done.
 *
 * @param deadline counted from the start; null for none
 * @param changeover billed without progress at every launch
 * @param egressUsd for a launch in another region than the last
 */
public record Job(
    Duration work, @Nullable Duration deadline, Duration changeover, double egressUsd) {}
