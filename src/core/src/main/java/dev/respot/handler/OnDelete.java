package dev.respot.handler;

import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.deletion.DeletionPlan;
import dev.respot.deletion.DeletionPlanning;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.ports.Ports;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.store.Records.Loaded;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Deletes finished tasks. The command is stored first, so the sweep sees it through (rule 2). Each
 * record is then marked, which holds off a resume or a submit, and it is deleted last.
 */
record OnDelete(Ports ports, Settings settings, ReconcileLoop loop) {
  /** Far below a function's limit. Another call takes the rest. */
  private static final Duration WORK_LIMIT = Duration.ofMinutes(1);

  private static final int OBJECTS_AT_ONCE = 1000;

  void begin(Command.Delete command) {
    if (!stores().receipts().has(command.id())) {
      stores().documentStore().add(paths().activeDeletion(command.id()), command);
    }
    advance(command.id());
  }

  void advance(String id) {
    try {
      Command.Delete command =
          stores()
              .documentStore()
              .get(paths().activeDeletion(id), Command.Delete.class)
              .orElse(null);
      if (command == null) {
        return;
      } else if (!stores().receipts().has(id) && !delete(command)) {
        ports.send(List.of(new Command.AdvanceDeletion(id)));
        return;
      }
    } catch (BadInput damaged) {
      refuse(id, damaged.getMessage());
    } catch (CloudFault fault) {
      if (fault.kind() == CloudFault.Kind.CONFLICT) {
        loop.defer(new Command.AdvanceDeletion(id));
        return;
      } else if (fault.kind() != CloudFault.Kind.DENIED) {
        ports.log().write(Log.Severity.WARNING, "action_failed", fault.getMessage(), Map.of());
        return; // The sweep tries again.
      }
      refuse(
          id,
          fault.getMessage()
              + "; run terraform apply, and check the bucket for holds and retention");
    }
    ports.store().delete(paths().activeDeletion(id), ObjectStore.ANY);
  }

  /** New tasks may be waiting for it to end, so a deletion that cannot go on is given up. */
  private void refuse(String id, String why) {
    stores()
        .receipts()
        .refuse(
            id,
            "the deletion stopped, and can be repeated: " + why,
            false,
            Map.of("verb", "DELETE"));
  }

  /** Says whether it is all done. */
  private boolean delete(Command.Delete command) {
    Instant giveWay = ports.clock().instant().plus(WORK_LIMIT);
    DeletionPlan plan = plan(command);
    if (ports
        .fanout()
        .map(plan.items(), item -> delete(item, command.id(), giveWay))
        .contains(false)) {
      return false;
    }
    delete(plan.code());
    stores().receipts().accept(command.id(), "The tasks were deleted.");
    return true;
  }

  /** Every delivery follows the first one's plan. */
  private DeletionPlan plan(Command.Delete command) {
    ObjectUri uri = paths().deletionPlan(command.id());
    return stores()
        .documentStore()
        .get(uri, DeletionPlan.class)
        .orElseGet(
            () -> {
              ports.fanout().each(command.tasks(), task -> mark(task, command.id()));
              DeletionPlan own =
                  new DeletionPlanning(ports, settings, stores())
                      .plan(
                          command.tasks(),
                          command.checkpoints(),
                          task -> command.id().equals(task.deletedBy()));
              return stores().documentStore().first(uri, own, DeletionPlan.class);
            });
  }

  private void mark(TaskId task, String id) {
    stores()
        .records()
        .load(task.name())
        .filter(
            old ->
                old.record().id().equals(task)
                    && DeletionPlanning.objection(old.record()).isEmpty())
        .filter(old -> !stores().index().isBeingDeleted(old.record()))
        .ifPresent(old -> stores().records().save(old.record().withDeletedBy(id), old));
  }

  private boolean delete(DeletionPlan.Item item, String id, Instant giveWay) {
    String name = item.task().name();
    Supplier<Optional<Loaded>> marked =
        () -> stores().records().load(name).filter(it -> id.equals(it.record().deletedBy()));
    if (ports.clock().instant().isAfter(giveWay)) {
      return false;
    } else if (marked.get().isEmpty()) {
      return true;
    }
    LedgerUpgrade upgrade = new LedgerUpgrade(ports, paths(), stores());
    if (!upgrade.isDone()) {
      upgrade.enter(name);
    }
    for (ObjectUri place : item.places(paths())) {
      List<ObjectInfo> objects;
      do {
        objects =
            ports.store().list(new ObjectStore.Query(place, false, "", OBJECTS_AT_ONCE)).objects();
        // Checked after the listing: a slow handler may have listed the files of a later task.
        if (!objects.isEmpty() && (marked.get().isEmpty() || stores().receipts().has(id))) {
          return true;
        }
        delete(objects);
        if (ports.clock().instant().isAfter(giveWay) && !objects.isEmpty()) {
          return false;
        }
      } while (objects.size() == OBJECTS_AT_ONCE);
    }
    Stream.concat(item.folders().stream(), item.left().keySet().stream().map(ObjectUri::parse))
        .forEach(folder -> stores().ledger().stopMeter(folder, name, ports.clock().instant()));
    ports.store().mark(paths().deleted(item.task()));
    marked.get().ifPresent(old -> ports.store().delete(paths().record(name), old.generation()));
    return true;
  }

  private void delete(List<ObjectInfo> objects) {
    ports.fanout().each(objects, object -> ports.store().delete(object.uri(), object.generation()));
  }

  private Stores stores() {
    return loop.stores();
  }

  private Paths paths() {
    return settings.paths();
  }
}
