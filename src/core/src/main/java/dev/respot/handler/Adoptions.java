package dev.respot.handler;

import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.AdoptionRequest;
import dev.respot.backend.Unit;
import dev.respot.base.Hashes;
import dev.respot.cloud.CloudFault;
import dev.respot.command.Command;
import dev.respot.decide.Commands;
import dev.respot.deployment.Settings;
import dev.respot.machine.AdoptedSpec;
import dev.respot.ports.Ports;
import dev.respot.reconcile.DamagedRecords;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.record.TaskRecord;
import dev.respot.store.Records.Loaded;
import dev.respot.task.TaskId;
import dev.respot.task.TaskName;
import dev.respot.task.TaskState;
import dev.respot.termination.MachineEvent;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the task of a machine that respot did not create, and makes one if the machine asks. */
record Adoptions(Ports ports, Settings settings, ReconcileLoop loop) {

  /** The unfinished task that keeps the event's machine alive, if there is one. */
  Optional<String> taskOf(MachineEvent event) {
    String machine = event.machine();
    if (machine == null || !settings.projects().contains(requireNonNullElse(event.project(), ""))) {
      return Optional.empty();
    }
    String task = TaskName.forMachine(machine);
    return DamagedRecords.reporting(ports.log(), task, () -> loop.stores().records().find(task))
        .filter(record -> !record.state().isFinished() && isAbout(record, machine, event.zone()))
        .map(record -> task);
  }

  /** Adopts the machines in the project that ask for it; only the event's, if one is given. */
  List<String> adopt(String project, @Nullable MachineEvent event) {
    return claims(project, event).stream()
        .filter(this::adopt)
        .map(claim -> TaskName.forMachine(claim.unit().name()))
        .toList();
  }

  List<AdoptionRequest> claims(String project, @Nullable MachineEvent event) {
    if (!settings.projects().contains(project)
        || (event != null && (event.end() == null || !event.end().reason().isCloudsDoing()))) {
      return List.of();
    }
    return ports.backends().all().stream()
        .flatMap(backend -> backend.claims(project, event).stream())
        .toList();
  }

  private boolean adopt(AdoptionRequest claim) {
    Unit unit = claim.unit();
    String task = TaskName.forMachine(unit.name());
    Supplier<Optional<TaskRecord>> create =
        () -> {
          Loaded old = loop.stores().records().load(task).orElse(null);
          if (old != null && !mayFollow(old.record(), unit)) {
            // The handler that adopted it may have failed before it was in the sweep's index.
            return old.record().wantsToRun()
                    && isAbout(old.record(), unit.name(), unit.zone().name())
                ? Optional.of(loop.run(old, Command.Wake.of(task)))
                : Optional.empty();
          }
          // Every handler of this end derives the same uid, so only one of them adopts.
          TaskId id = new TaskId(task, Hashes.hex(unit.requestId("adopt"), TaskId.UID_LENGTH));
          TaskRecord record =
              Commands.claim(
                  id, claim, settings.deployment().trainingAccount(), ports.clock().instant());
          // Marked first, since a later sweep can find the VM again only while the cloud answers.
          loop.stores().index().markActive(id, 0);
          return Optional.of(loop.run(loop.save(record, old), Command.Wake.of(task)));
        };
    try {
      return DamagedRecords.reporting(ports.log(), task, create).isPresent();
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      return false; // Another handler has it, or else the next sweep will.
    }
  }

  /** A cancelled or failed task stays so, whatever the label says. */
  private static boolean mayFollow(TaskRecord old, Unit unit) {
    return old.isSettled()
        && old.state() == TaskState.SUCCEEDED
        && isAbout(old, unit.name(), unit.zone().name())
        && old.submittedAt().isBefore(unit.requestedAt());
  }

  private static boolean isAbout(TaskRecord record, String machine, @Nullable String zone) {
    return record.spec().machine() instanceof AdoptedSpec adopted
        && adopted.name().equals(machine)
        && record.spec().zones().get(0).name().equals(zone);
  }
}
