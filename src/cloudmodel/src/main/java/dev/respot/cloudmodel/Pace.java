package dev.respot.cloudmodel;

import java.time.Duration;

/**
 * How long the model's machines take.
 *
 * @param create from a request to a running machine, or to its refusal
 * @param notice from the first word of an end to the loss of power. An advance notice takes four
 *     fifths of it, as Google's 120 seconds do of 150
 * @param delete from the loss of power to a deleted machine
 */
public record Pace(Duration create, Duration notice, Duration delete) {}
