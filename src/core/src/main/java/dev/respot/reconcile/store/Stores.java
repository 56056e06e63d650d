package dev.respot.reconcile.store;

import dev.respot.catalog.Catalog;
import dev.respot.placement.Supply;
import dev.respot.reconcile.Journal;
import dev.respot.reconcile.Paths;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Receipts;
import dev.respot.reconcile.Records;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.SignedReports;
import dev.respot.reconcile.Terminations;
import dev.respot.task.TaskSpec;
import java.util.Map;

/** Everything that a deployment keeps in its two buckets. */
public record Stores(
    Records records,
    Journal journal,
    Receipts receipts,
    ChangeLog changes,
    HistoryStore history,
    TaskIndex index,
    Manifests manifests,
    CapacityLog capacity,
    CatalogStore catalog,
    Gates gates,
    FolderClaims folders,
    SignedReports reports,
    Terminations terminations,
    TaskDocuments documents) {
  public static Stores of(Ports ports, Settings settings) {
    Paths paths = settings.paths();
    Records records = new Records(ports.store(), paths);
    Journal journal = new Journal(ports.store());
    Terminations terminations = new Terminations(journal, paths);
    CapacityLog capacity = new CapacityLog(ports, settings);
    return new Stores(
        records,
        journal,
        new Receipts(ports, paths),
        new ChangeLog(ports, paths, capacity, terminations),
        new HistoryStore(ports, paths),
        new TaskIndex(ports.store(), paths),
        new Manifests(ports.store(), paths),
        capacity,
        new CatalogStore(ports, settings),
        new Gates(ports, settings, records),
        new FolderClaims(ports.store(), paths, records),
        new SignedReports(ports.store(), ports.log()),
        terminations,
        new TaskDocuments(ports.store(), paths));
  }

  /** News is read only for a task whose placement it can change. */
  public Supply supply(TaskSpec spec) {
    Catalog known = catalog.get();
    return new Supply(
        known,
        spec.regions() != null || spec.isPlanned()
            ? capacity.read(Supply.subjects(spec, known))
            : Map.of());
  }
}
