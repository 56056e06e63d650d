package dev.respot.backtest;

import java.time.Duration;

/**
 * What a backtest must get done.
 *
 * @param deadline counted from the start
 * @param changeover billed without progress at every launch
 * @param egressUsd for a launch in another region than the last
 */
public record Job(Duration work, Duration deadline, Duration changeover, double egressUsd) {}
