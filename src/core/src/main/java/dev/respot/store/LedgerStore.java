package dev.respot.store;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.record.Charge;
import dev.respot.record.StorageMeter;
import dev.respot.record.TaskRecord;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that the deployment's tasks have cost. A charge is written once and never removed, whatever
 * becomes of its task.
 */
public record LedgerStore(ObjectStore store, Paths paths) {

  /** A repeat is harmless. */
  public void post(Charge charge) {
    documents().add(paths.ledger(charge.to(), charge.id()), charge.withStored(null));
    StorageMeter meter = charge.stored();
    if (meter != null) {
      replace(meter);
    }
  }

  /** A folder has one meter, even if one task has taken it over from another. */
  private void replace(StorageMeter meter) {
    ObjectUri uri = paths.storageMeter(meter.folder());
    Optional<ObjectInfo> object = store.stat(uri);
    Optional<StorageMeter> old = object.flatMap(it -> documents().open(it, StorageMeter.class));
    if (old.isEmpty() || old.get().since().isBefore(meter.since())) {
      old.ifPresent(last -> post(last.until(meter.since())));
      documents().put(uri, meter, object.map(ObjectInfo::generation).orElse(ObjectStore.ABSENT));
    }
  }

  /** Ends the charge for a folder, unless another task has taken it over. */
  public void stopMeter(ObjectUri folder, String task, Instant now) {
    store
        .stat(paths.storageMeter(folder))
        .ifPresent(
            object ->
                documents()
                    .open(object, StorageMeter.class)
                    .filter(meter -> meter.payer().task().name().equals(task))
                    .ifPresent(
                        meter -> {
                          post(meter.until(now));
                          store.delete(object.uri(), object.generation());
                        }));
  }

  /**
   * Every charge that ends after that time, once each.
   *
   * @param live the records of the unsettled tasks. They must be read first, since a charge leaves
   *     its record only when it is here
   */
  public List<Charge> since(Instant start, List<TaskRecord> live, Instant now) {
    Map<String, Charge> charges = new LinkedHashMap<>();
    live.stream()
        .flatMap(record -> Charge.unposted(record, now).stream())
        .forEach(charge -> charges.put(charge.id(), charge));
    meters().stream()
        .map(meter -> meter.until(now))
        .forEach(charge -> charges.put(charge.id(), charge));
    documents()
        .list(paths.ledger(), paths.ledger(start, "").name(), Charge.class)
        .forEach(charge -> charges.put(charge.id(), charge));
    return charges.values().stream().filter(charge -> !charge.to().isBefore(start)).toList();
  }

  public List<StorageMeter> meters() {
    return documents().list(paths.storageMeters(), "", StorageMeter.class);
  }

  private DocumentStore documents() {
    return new DocumentStore(store);
  }
}
