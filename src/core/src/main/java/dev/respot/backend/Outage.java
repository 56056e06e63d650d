package dev.respot.backend;

import dev.respot.termination.Termination;
import java.util.List;

/**
 * What a unit shows of parts that it has lost. They run no agent, and the unit replaces them by
 * itself.
 *
 * @param causes those that can still be seen, which may be of earlier outages, or none
 * @param isOver every part is back, which is never so of a unit that is itself lost
 */
public record Outage(List<Termination> causes, boolean isOver) {}
