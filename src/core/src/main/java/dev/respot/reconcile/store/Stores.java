package dev.respot.reconcile.store;

import dev.respot.reconcile.Journal;
import dev.respot.reconcile.Paths;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Records;
import dev.respot.reconcile.SignedReports;
import dev.respot.reconcile.Terminations;

/** Everything that a deployment keeps in its two buckets. */
public record Stores(
    Records records,
    Journal journal,
    ChangeLog changes,
    Manifests manifests,
    CapacityLog capacity,
    FolderClaims folders,
    SignedReports reports,
    Terminations terminations) {
  public static Stores of(Ports ports, Paths paths) {
    Records records = new Records(ports.store(), paths);
    Journal journal = new Journal(ports.store());
    Terminations terminations = new Terminations(journal, paths);
    CapacityLog capacity = new CapacityLog(journal, paths, ports.log());
    return new Stores(
        records,
        journal,
        new ChangeLog(ports, journal, paths, capacity, terminations),
        new Manifests(ports.store(), paths),
        capacity,
        new FolderClaims(ports.store(), paths, records),
        new SignedReports(ports.store(), ports.log()),
        terminations);
  }
}
