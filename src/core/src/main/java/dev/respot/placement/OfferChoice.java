package dev.respot.placement;

import java.util.List;

/**
 * What to ask the cloud for now.
 *
 * @param tries in order: the first that is granted is taken, and replaces any running machines. If
 *     there are none, or all are refused, the task waits or stays
 * @param deadlineAtRisk the deadline is out of reach, or one preemption would put it there
 */
public record OfferChoice(List<ChosenOffer> tries, boolean deadlineAtRisk) {}
