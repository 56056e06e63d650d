package dev.respot.store;

import dev.respot.agent.SignedReports;
import dev.respot.catalog.Catalog;
import dev.respot.cloud.DocumentStore;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.placement.CapacitySnapshot;
import dev.respot.ports.Ports;
import dev.respot.task.TaskSpec;
import java.util.Map;

/** Everything that a deployment keeps in its two buckets. */
public record Stores(
    Records records,
    DocumentStore documentStore,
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
    TaskDocuments documents,
    LedgerStore ledger) {
  public static Stores of(Ports ports, Settings settings) {
    Paths paths = settings.paths();
    Records records = new Records(ports.store(), paths);
    DocumentStore documentStore = new DocumentStore(ports.store());
    Terminations terminations = new Terminations(documentStore, paths);
    CapacityLog capacity = new CapacityLog(ports, settings);
    return new Stores(
        records,
        documentStore,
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
        new TaskDocuments(ports.store(), paths),
        new LedgerStore(ports.store(), paths));
  }

  /** Zone statistics are read only for a task whose placement it can change. */
  public CapacitySnapshot capacitySnapshot(TaskSpec spec, boolean hasLeftSpot) {
    Catalog known = catalog.get();
    return new CapacitySnapshot(
        known,
        spec.regions() != null || spec.isPlanned() || hasLeftSpot
            ? capacity.read(CapacitySnapshot.subjects(spec, known))
            : Map.of());
  }
}
