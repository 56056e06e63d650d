package dev.respot.backend;

import dev.respot.machine.MachineSpec;

/** A user's machine that asks, by its label, to be kept alive, and that the cloud has ended. */
public record AdoptionRequest(MachineSpec spec, Unit unit) {}
