package dev.respot.store;

import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Log;
import dev.respot.command.Receipt;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import java.util.Map;
import java.util.Optional;

/** The deployment's answers. Each is written once, so the first one stands. */
public record Receipts(Ports ports, Paths paths) {
  public Optional<Receipt> find(String id) {
    return documentStore().get(paths.receipt(id), Receipt.class);
  }

  public boolean has(String id) {
    return ports.store().stat(paths.receipt(id)).isPresent();
  }

  public void accept(String id, String message) {
    add(Receipt.accepted(id, message));
  }

  /** Only the delivery that writes the refusal logs it, with those fields. */
  public void refuse(String id, String why, boolean isStale, Map<String, String> fields) {
    if (add(Receipt.refused(id, why, isStale))) {
      ports.log().write(Log.Severity.WARNING, "command_refused", why, fields);
    }
  }

  /** Says whether this call wrote it. */
  public boolean add(Receipt receipt) {
    return documentStore().add(paths.receipt(receipt.id()), receipt);
  }

  private DocumentStore documentStore() {
    return new DocumentStore(ports.store());
  }
}
