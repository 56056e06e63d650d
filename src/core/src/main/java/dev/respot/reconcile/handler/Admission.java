package dev.respot.reconcile.handler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.catalog.Catalog;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Survey;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Deployment;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.Snapshot;
import dev.respot.placement.AcceptedPrices;
import dev.respot.placement.NoOffer;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Receipt;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.store.Footprints;
import dev.respot.reconcile.store.Stores;
import dev.respot.task.AdoptedSpec;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Economy;
import dev.respot.task.TaskDocument;
import dev.respot.task.TaskFile;
import dev.respot.task.TaskSpec;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Checks a task against what the deployment allows (rule 8). A refusal is a {@link BadInput}. */
record Admission(Ports ports, Settings settings, Stores stores) {
  /** Makes the error for a key. */
  private interface Complaint extends BiFunction<String, String, BadInput> {}

  /** The task with its project and service account filled in. */
  TaskSpec admit(Command.Request request, TaskDocument document) {
    TaskSpec spec = TaskFile.parse(document, Survey.layoutNames());
    if (!spec.name().equals(request.task().name())) {
      throw document.error("name", "must be '" + request.task().name() + "', the task's own name");
    }
    Deployment deployment = settings.deployment();
    String project = requireNonNullElse(spec.project(), deployment.project());
    String account = requireNonNullElse(spec.serviceAccount(), deployment.trainingAccount());
    spec = spec.withProject(project).withServiceAccount(account);
    checkAllowed(spec, document::error);
    Snapshot snapshot = request.snapshot();
    if (snapshot != null && !snapshot.uri().equals(settings.paths().code(snapshot.sha256()))) {
      throw new BadInput(snapshot.uri() + " is not a workdir that was uploaded to this deployment");
    }
    CheckpointSpec checkpoints = spec.checkpoints();
    if (checkpoints != null) {
      checkReadable(document, "checkpoints.uri", checkpoints.uri());
      checkFolder(request, spec, document::error);
      if (checkpoints.startFrom() != null) {
        checkReadable(document, "checkpoints.startFrom", checkpoints.startFrom());
        checkStart(document, checkpoints);
      }
    }
    try {
      ports.backends().of(spec.machine()).vet(project, spec.zones());
    } catch (BadInput e) {
      throw document.error(
          spec.machine() instanceof AdoptedSpec ? "existingVm" : spec.machine().backend(),
          e.getMessage());
    }
    spec = spec.withEconomy(priced(document, spec));
    return spec.withEconomy(
        spec.economy()
            .acceptedAt(ports.clock().instant())
            .withFootprint(Footprints.measure(ports, spec)));
  }

  /** A task that only lacks the catalog is let in, to wait for it. */
  private Economy priced(TaskDocument document, TaskSpec spec) {
    if (!spec.isOpen() && spec.economy().maxCostUsd() == null) {
      return spec.economy();
    }
    Catalog catalog = stores.catalog().fresh();
    NoOffer.refuse(document, spec, catalog);
    return AcceptedPrices.kept(spec, catalog);
  }

  /** What was allowed once may not be now, and another task may have taken the folder. */
  void readmit(Command.Request request, TaskSpec spec) {
    Complaint complaint =
        (key, why) ->
            new BadInput(
                "task %s cannot be resumed as it is: %s: %s. Change its file, then run: respot resume -f FILE"
                    .formatted(spec.name(), key, why));
    checkAllowed(spec, complaint);
    checkFolder(request, spec, complaint);
  }

  private void checkAllowed(TaskSpec spec, Complaint complaint) {
    allow(
        complaint,
        "project",
        requireNonNull(spec.project()),
        settings.projects(),
        "watched_projects");
    allow(
        complaint,
        "serviceAccount",
        requireNonNull(spec.serviceAccount()),
        settings.serviceAccounts(),
        "allowed_service_accounts");
  }

  /**
   * Every delivery of a command gets the first one's answer, or one could refuse what another
   * applies.
   */
  private void checkFolder(Command.Request request, TaskSpec spec, Complaint complaint) {
    if (spec.checkpoints() == null) {
      return;
    }
    Receipt own =
        new Receipt(
            request.id(),
            "",
            stores.folders().check(spec.checkpoints().uri(), spec.name()).conflict(),
            false);
    ObjectUri uri = settings.paths().receipt(request.id() + ".folder");
    Receipt first =
        stores.journal().add(uri, own) ? own : stores.journal().get(uri, Receipt.class).orElse(own);
    if (first.refusal() != null) {
      throw complaint.apply("checkpoints.uri", first.refusal());
    }
  }

  private static void allow(
      Complaint complaint, String key, String value, Set<String> allowed, String variable) {
    if (!allowed.contains(value)) {
      throw complaint.apply(
          key,
          "this deployment does not allow %s; use one of %s, or add it to Terraform's %s"
              .formatted(value, allowed, variable));
    }
  }

  private void checkReadable(TaskDocument document, String key, ObjectUri folder) {
    Deployment deployment = settings.deployment();
    if (Stream.of(deployment.stateBucket(), deployment.machinesBucket())
        .anyMatch(own -> own.bucket().equals(folder.bucket()))) {
      throw document.error(key, "that bucket is respot's own; use one of yours");
    }
    try {
      ports.store().list(new ObjectStore.Query(folder, true, "", 1));
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.DENIED) {
        throw fault;
      }
      throw document.error(
          key,
          "respot cannot read it (%s); check the name, and add the bucket to Terraform's checkpoint_buckets"
              .formatted(fault.getMessage()));
    }
  }

  /** A mistyped {@code startFrom} must not become a start from nothing. */
  private void checkStart(TaskDocument document, CheckpointSpec checkpoints) {
    if (Survey.resumePoint(ports.store(), checkpoints, Choice.NEWEST) == null) {
      throw document.error(
          "checkpoints.startFrom",
          "no whole checkpoint is there; see why with: respot checkpoints "
              + checkpoints.startFrom());
    }
  }
}
