package dev.respot.admission;

import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.catalog.Catalog;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.command.Receipt;
import dev.respot.deployment.Deployment;
import dev.respot.deployment.Settings;
import dev.respot.machine.AdoptedSpec;
import dev.respot.placement.AcceptedPrices;
import dev.respot.placement.NoOffer;
import dev.respot.ports.Ports;
import dev.respot.record.WorkdirArchive;
import dev.respot.store.Footprints;
import dev.respot.store.Stores;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.CostSpec;
import dev.respot.task.Footprint;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.Webhook;
import dev.respot.task.file.TaskDocument;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks tasks against what the deployment allows (rule 8). A refusal is a {@link BadInput}. One
 * lasts for one command, and asks the cloud each question once, since a pipeline's tasks are alike.
 */
public final class Admission {
  /** Makes the error for a key. */
  public interface Complaint extends BiFunction<String, String, BadInput> {}

  private final Ports ports;
  private final Settings settings;
  private final Stores stores;
  private final Map<List<?>, Optional<?>> answers = new ConcurrentHashMap<>();

  public Admission(Ports ports, Settings settings, Stores stores) {
    this.ports = ports;
    this.settings = settings;
    this.stores = stores;
  }

  /** The task with its project, service account and folder filled in. */
  public TaskSpec admit(
      Command.Request request, TaskDocument document, TaskSpec written, @Nullable TaskSpec before) {
    if (!written.name().equals(request.task().name())) {
      throw document.error("name", "must be '" + request.task().name() + "', the task's own name");
    }
    TaskSpec spec = admit(written, request.task(), before, request.snapshot(), document::error);
    checkFolder(request, spec, document::error);
    return request.verb() == Command.Verb.CHECK ? spec : stores.documents().attach(document, spec);
  }

  /** As above, but for whether another task has its checkpoint folder. */
  public TaskSpec admit(
      TaskSpec written,
      TaskId task,
      @Nullable TaskSpec before,
      @Nullable WorkdirArchive snapshot,
      Complaint complaint) {
    TaskSpec spec = filledIn(written, task, before);
    if (spec.checkpoints() == null
        && written.checkpoints() != null
        && !written.checkpoints().equals(CheckpointSpec.DEFAULT)) {
      throw complaint.apply(
          "checkpoints",
          "this deployment has no bucket of its own; add uri: gs://my-bucket/{name}, or set Terraform's create_checkpoint_bucket");
    }
    String project = requireNonNull(spec.project());
    checkAllowed(spec, complaint);
    once(() -> checkWebhook(spec.webhook(), complaint), "webhook", spec.webhook());
    if (snapshot != null && !snapshot.uri().equals(settings.paths().code(snapshot.sha256()))) {
      throw new BadInput(snapshot.uri() + " is not a workdir that was uploaded to this deployment");
    }
    CheckpointSpec checkpoints = spec.checkpoints();
    String bucket = checkpoints == null ? "" : checkpoints.uri().bucket();
    if (checkpoints != null) {
      once(
          () -> checkReadable(complaint, "checkpoints.uri", checkpoints.uri()), "readable", bucket);
      if (checkpoints.startFrom() != null) {
        checkReadable(complaint, "checkpoints.startFrom", checkpoints.startFrom());
        checkStart(complaint, checkpoints);
      }
    }
    once(() -> vet(spec, project, complaint), "vetted", spec.machine(), project, spec.zones());
    if (needsCatalog(spec)) {
      once(() -> checkOffers(complaint, spec), "offered", priceQuestion(spec));
    }
    return measured(priced(spec));
  }

  /**
   * The task as it would be accepted now, with no check: only the deployment knows what it allows.
   *
   * @param measuresData false to save time, where the cost of moving data does not matter
   */
  public Preview preview(TaskSpec written, boolean measuresData) {
    TaskSpec spec = priced(filledIn(written, new TaskId(written.name(), Preview.UID), null));
    return Preview.of(
        settings,
        measuresData ? measured(spec) : spec,
        stores.capacitySnapshot(spec, false),
        ports.clock().instant());
  }

  private TaskSpec filledIn(TaskSpec written, TaskId task, @Nullable TaskSpec before) {
    return settings.withFolder(settings.withDefaults(written), task, before);
  }

  private TaskSpec priced(TaskSpec spec) {
    CostSpec costSpec =
        needsCatalog(spec)
            ? requireNonNull(
                once(() -> AcceptedPrices.kept(spec, catalog()), "priced", priceQuestion(spec)))
            : spec.costSpec();
    return spec.withCostSpec(costSpec.acceptedAt(ports.clock().instant()));
  }

  private TaskSpec measured(TaskSpec spec) {
    String bucket = spec.checkpoints() == null ? "" : spec.checkpoints().uri().bucket();
    Footprint footprint =
        once(
            () -> Footprints.measure(ports, spec),
            "measured",
            spec.program().inputs(),
            bucket,
            spec.regions(),
            spec.costSpec().prices());
    return spec.withCostSpec(spec.costSpec().withFootprint(footprint));
  }

  @SuppressWarnings("unchecked") // A question's first word says what its answer is.
  private <T> @Nullable T once(Supplier<@Nullable T> ask, @Nullable Object... question) {
    Optional<?> answer = answers.get(Arrays.asList(question));
    if (answer == null) {
      answer = Optional.ofNullable(ask.get());
      answers.put(Arrays.asList(question), answer);
    }
    return (T) answer.orElse(null);
  }

  /** A webhook that cannot be read would otherwise show only in a log, when it was needed. */
  public boolean checkWebhook(@Nullable Webhook webhook, Complaint complaint) {
    try {
      if (webhook != null && !webhook.on().isEmpty() && ports.webhooks() != null) {
        ports.webhooks().check(webhook.secret());
      }
      return true;
    } catch (BadInput e) {
      throw complaint.apply("notify.webhookSecret", e.getMessage());
    }
  }

  private boolean vet(TaskSpec spec, String project, Complaint complaint) {
    try {
      ports.backends().of(spec.machine()).vet(project, spec.zones());
      return true;
    } catch (BadInput e) {
      throw complaint.apply(
          spec.machine() instanceof AdoptedSpec ? "existingVm" : spec.machine().backend(),
          e.getMessage());
    }
  }

  private static boolean needsCatalog(TaskSpec spec) {
    return spec.isOpen() || spec.costSpec().maxCostUsd() != null;
  }

  private static List<?> priceQuestion(TaskSpec spec) {
    return Arrays.asList(
        spec.machine(),
        spec.project(),
        spec.zones(),
        spec.regions(),
        spec.policy(),
        spec.costSpec());
  }

  private Catalog catalog() {
    return requireNonNull(once(stores.catalog()::fresh, "catalog"));
  }

  /** A task that only lacks the catalog is let in, to wait for it. */
  private boolean checkOffers(Complaint complaint, TaskSpec spec) {
    NoOffer.refuse(complaint, spec, catalog());
    return true;
  }

  /** What was allowed once may not be now, and another task may have taken the folder. */
  public void readmit(Command.Request request, TaskSpec spec) {
    checkStillAllowed(spec);
    checkFolder(request, spec, atResume(spec));
  }

  public void checkStillAllowed(TaskSpec spec) {
    checkAllowed(spec, atResume(spec));
  }

  private static Complaint atResume(TaskSpec spec) {
    return (key, why) ->
        new BadInput(
            "task %s cannot be resumed as it is: %s: %s. Change its file, then run: respot resume %1$s -f FILE"
                .formatted(spec.name(), key, why));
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
    if (spec.checkpoints() == null || !spec.namesFolder()) {
      return;
    }
    Receipt own =
        new Receipt(
            request.id(),
            "",
            stores.folders().check(spec.checkpoints().uri(), spec.name()).conflict(),
            false);
    ObjectUri uri = settings.paths().receipt(request.id() + ".folder");
    Receipt first = stores.documentStore().first(uri, own, Receipt.class);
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

  private boolean checkReadable(Complaint complaint, String key, ObjectUri folder) {
    Deployment deployment = settings.deployment();
    if (Stream.of(deployment.stateBucket(), deployment.machinesBucket())
        .anyMatch(own -> own.bucket().equals(folder.bucket()))) {
      throw complaint.apply(key, "that bucket is respot's own; use one of yours");
    }
    try {
      ports.store().list(new ObjectStore.Query(folder, true, "", 1));
      return true;
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.DENIED) {
        throw fault;
      }
      throw complaint.apply(
          key,
          "respot cannot read it (%s); check the name, and add the bucket to Terraform's checkpoint_buckets"
              .formatted(fault.getMessage()));
    }
  }

  /** A mistyped {@code startFrom} must not become a start from nothing. */
  private void checkStart(Complaint complaint, CheckpointSpec checkpoints) {
    if (CheckpointScan.resumePoint(ports.store(), checkpoints, Choice.NEWEST) == null) {
      throw complaint.apply(
          "checkpoints.startFrom",
          "no whole checkpoint is there; see why with: respot checkpoints "
              + checkpoints.startFrom());
    }
  }
}
