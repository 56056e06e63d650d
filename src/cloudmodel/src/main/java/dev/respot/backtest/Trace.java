package dev.respot.backtest;

import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import java.util.BitSet;

/**
 * One zone's Spot capacity, tick by tick.
 *
 * @param name as the user knows the zone
 * @param zone as the policy knows it: the same, unless the name is not of Google's form
 * @param out the ticks without capacity
 */
public record Trace(String name, Zone zone, Price price, BitSet out) {}
