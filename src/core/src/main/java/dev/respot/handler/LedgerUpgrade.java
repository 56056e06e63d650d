package dev.respot.handler;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import dev.respot.reconcile.DamagedRecords;
import dev.respot.record.Change;
import dev.respot.record.Charge;
import dev.respot.record.Payer;
import dev.respot.record.TaskRecord;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Enters in the ledger the attempts that releases without one left in their tasks' histories. */
record LedgerUpgrade(Ports ports, Paths paths, Stores stores) {
  /** A sweep is not held up for long, and the next one goes on. */
  private static final int NAMES_IN_A_SWEEP = 200;

  /** {@code next} is the name to go on from, or null once all are done. */
  record Progress(@Nullable String next) {}

  void advance() {
    String next = next();
    if (next != null) {
      List<String> names =
          ports
              .store()
              .list(
                  new ObjectStore.Query(
                      paths.histories(),
                      true,
                      paths.histories().name() + next,
                      NAMES_IN_A_SWEEP + 1))
              .folders()
              .stream()
              .map(ObjectUri::lastPart)
              .toList();
      ports.fanout().each(names.stream().limit(NAMES_IN_A_SWEEP).toList(), this::enter);
      String after = names.size() > NAMES_IN_A_SWEEP ? names.get(NAMES_IN_A_SWEEP) + "/" : null;
      stores.documentStore().put(paths.ledgerUpgrade(), new Progress(after), ObjectStore.ANY);
    }
  }

  boolean isDone() {
    return next() == null;
  }

  /** Every run of that name. Of one that was replaced, only its name is known. */
  void enter(String name) {
    DamagedRecords.reporting(
        ports.log(),
        name,
        () -> {
          Optional<TaskRecord> current = stores.records().find(name);
          for (TaskId run : stores.history().runsOf(name)) {
            Payer payer =
                current
                    .filter(record -> record.id().equals(run))
                    .map(Payer::of)
                    .orElse(new Payer(run, null, null, Map.of()));
            stores.history().changesAfter(run, 0, List.of()).stream()
                .filter(change -> change.kind() == Change.Kind.ATTEMPT_ENDED)
                .forEach(
                    change ->
                        stores
                            .ledger()
                            .post(Charge.of(payer, requireNonNull(change.attempt()), change.at())));
          }
          return current;
        });
  }

  private @Nullable String next() {
    return stores
        .documentStore()
        .get(paths.ledgerUpgrade(), Progress.class)
        .orElse(new Progress(""))
        .next();
  }
}
