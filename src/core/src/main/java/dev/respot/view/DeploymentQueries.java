package dev.respot.view;

import dev.respot.backend.Unit;
import dev.respot.catalog.Catalog;
import dev.respot.command.Receipt;
import dev.respot.deletion.DeletionPlan;
import dev.respot.deployment.Settings;
import dev.respot.ports.Ports;
import dev.respot.store.Rejections;
import dev.respot.store.Stores;
import dev.respot.termination.TerminationRecord;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads what belongs to a whole deployment, and to no one task. It changes nothing. */
public record DeploymentQueries(Ports ports, Settings settings, Stores stores) {
  public Catalog catalog() {
    return stores.catalog().fresh();
  }

  public List<TerminationRecord> terminationsSince(@Nullable Instant from) {
    return stores.terminations().since(from);
  }

  /** Whether an event about that unit's end has arrived. */
  public boolean hasEventOf(Unit unit) {
    return stores.terminations().hasEventOf(unit);
  }

  public List<Rejections.Rejected> rejected() {
    return new Rejections(ports, settings.paths()).list();
  }

  public Optional<Receipt> receipt(String id) {
    return stores.receipts().find(id);
  }

  /** Those whose ids start so. */
  public List<Receipt> receiptsBelow(String prefix) {
    return stores.documentStore().list(settings.paths().receipt(prefix), "", Receipt.class);
  }

  public boolean isDeleting() {
    return stores.index().isDeleting();
  }

  public Optional<DeletionPlan> deletionPlan(String command) {
    return stores.documentStore().get(settings.paths().deletionPlan(command), DeletionPlan.class);
  }
}
