package dev.respot.machine;

/**
 * Capacity that the user has reserved, which the task's on-demand machines take.
 *
 * @param name a name, or the path of one that another project shares
 * @param bound its machines last only as long as it does, as in calendar mode
 */
public record Reservation(String name, boolean bound) {}
