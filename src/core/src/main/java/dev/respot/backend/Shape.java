package dev.respot.backend;

import org.jspecify.annotations.Nullable;

/**
 * What a task's machines mean to the decisions, which never ask for the backend.
 *
 * @param units how many make one attempt; they come in one zone, all or none
 * @param reusable a healthy unit can serve another attempt
 * @param borrowed the name of the user's own machine, if that is the unit. It starts its own work
 *     when it comes up, takes no orders, and is never removed
 * @param cluster as in {@link Unit}
 */
public record Shape(
    int units, boolean reusable, @Nullable String borrowed, @Nullable String cluster) {}
