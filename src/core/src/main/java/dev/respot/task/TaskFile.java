package dev.respot.task;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Deployment;
import dev.respot.cloud.Zone;
import dev.respot.task.keys.BatchJob;
import dev.respot.task.keys.CheckpointKeys;
import dev.respot.task.keys.EconomyKeys;
import dev.respot.task.keys.MachineKeys;
import dev.respot.task.keys.MachineWarnings;
import dev.respot.task.keys.NotifyKeys;
import dev.respot.task.keys.PolicyKeys;
import dev.respot.task.keys.ProgramKeys;
import dev.respot.task.keys.RequirementKeys;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a task file and turns it into a {@link TaskSpec}. */
public final class TaskFile {
  private static final int MAX_ZONES = 64;
  private static final int MAX_PRODUCERS = 5000;
  private static final int MAX_LABELS = 32;

  private TaskFile() {}

  /** Reads the document, in which {@code checkpoints.layout} may be one of {@code layouts}. */
  public static TaskSpec parse(TaskDocument document, List<String> layouts) {
    return parse(document, layouts, warning -> {});
  }

  /** As above, and tells {@code warnings} where the task may not do what was meant. */
  public static TaskSpec parse(
      TaskDocument document, List<String> layouts, Consumer<String> warnings) {
    return parse(document.root(), document.batchJob(), layouts, warnings);
  }

  /** Reads a task's keys wherever they stand. {@code batchJob} is as in {@link TaskDocument}. */
  public static TaskSpec parse(
      Field root, @Nullable String batchJob, List<String> layouts, Consumer<String> warnings) {
    Section task = section(root);
    String name = task.require("name", "my-run").as(TaskName::parse);
    List<Zone> zones = task.get("zones").map(TaskFile::zones).orElse(List.of());
    BatchJob job = jobField(task).map(field -> BatchJob.parse(field, batchJob)).orElse(null);
    Section policy = PolicyKeys.section(task);
    MachineSpec machine = MachineKeys.read(task, zones, PolicyKeys.isElastic(policy), job);
    Regions regions = regions(task, machine);
    MachineWarnings.of(machine).forEach(warnings);
    CheckpointSpec checkpoints =
        task.get("checkpoints").isPresent()
            ? CheckpointKeys.read(task.require("checkpoints", ""), name, layouts)
            : machine instanceof AdoptedSpec ? null : CheckpointSpec.DEFAULT;
    MachineWarnings.ofCheckpoints(machine, checkpoints).ifPresent(warnings);
    if (machine instanceof AdoptedSpec adopted) {
      checkAdopted(task, policy, adopted, checkpoints);
    }
    Economy economy = EconomyKeys.read(task, machine, zones, checkpoints != null);
    for (String place : regions == null ? Set.<String>of() : economy.prices().keySet()) {
      if (!requireNonNull(regions)
              .holdRegion(Zone.isValid(place) ? new Zone(place).region() : place)
          || !place.matches(".*\\d.*")) {
        throw root.errorAt(
            "prices",
            "'%s' is no zone or region among the task's regions; name one, like us-central1"
                .formatted(place));
      }
    }
    Policy rules =
        PolicyKeys.read(
            policy, machine, checkpoints, TaskSpec.isPlanned(economy, machine, regions));
    MachineWarnings.ofQueue(rules).ifPresent(warnings);
    if (rules.idleGpuFor() != null && machine.devices() != MachineSpec.Devices.GPU) {
      warnings.accept(
          "policy.idleGpuFor: these machines are not known to have a GPU, and without one it does nothing");
    }
    TaskSpec spec =
        new TaskSpec(
            name,
            task.get("workdir").map(Field::text).orElse(null),
            machine instanceof AdoptedSpec
                ? Program.NONE
                : ProgramKeys.read(task, job, checkpoints, warnings),
            machine,
            zones,
            task.get("project").map(TaskFile::project).orElse(null),
            task.get("serviceAccount")
                .map(TaskFile::serviceAccount)
                .orElse(job == null ? null : job.serviceAccount()),
            checkpoints,
            rules,
            task.get("labels").map(TaskFile::labels).orElse(Map.of()),
            economy,
            regions,
            task.get("after").map(TaskFile::after).filter(names -> !names.isEmpty()).orElse(null),
            task.get("notify").map(NotifyKeys::read).orElse(null),
            null);
    List<String> producers = spec.producers();
    if (producers.contains(name)) {
      throw root.errorAt(
          spec.keyNaming(name),
          "a task cannot wait for itself, which would be a cycle; remove " + name);
    } else if (producers.size() > MAX_PRODUCERS) {
      throw root.errorAt(
          spec.keyNaming(producers.get(MAX_PRODUCERS)),
          "it waits for %d tasks, and the limit is %d; gather them in two steps"
              .formatted(producers.size(), MAX_PRODUCERS));
    }
    return spec;
  }

  private static List<String> after(Field field) {
    return field.items(MAX_PRODUCERS).stream()
        .map(item -> item.as(TaskName::parse))
        .distinct()
        .toList();
  }

  /** The file that {@code batch.job} names, which must travel with the document. */
  public static Optional<String> batchJobFile(TaskDocument document) {
    return batchJobFile(document.root());
  }

  public static Optional<String> batchJobFile(Field root) {
    return jobField(section(root)).map(Field::text);
  }

  private static Optional<Field> jobField(Section task) {
    return task.get("batch").flatMap(batch -> MachineKeys.batchSection(batch).get("job"));
  }

  private static Section section(Field root) {
    List<String> others =
        List.of(
            "name",
            "workdir",
            "zones",
            "regions",
            "project",
            "serviceAccount",
            "labels",
            "notify",
            "after",
            "checkpoints",
            "policy");
    return root.section(
        Stream.of(
                others, ProgramKeys.KEYS, MachineKeys.FORMS, RequirementKeys.KEYS, EconomyKeys.KEYS)
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  /** respot neither runs anything on a user's own VM nor stops it, so those keys would be idle. */
  private static void checkAdopted(
      Section task, Section policy, AdoptedSpec vm, @Nullable CheckpointSpec checkpoints) {
    Stream.concat(
            Stream.of(
                    ProgramKeys.KEYS,
                    EconomyKeys.KEYS,
                    List.of("workdir", "serviceAccount", "after"))
                .flatMap(List::stream)
                .map(task::get),
            Stream.of(
                    "maxRunTime",
                    "maxOnDemandHours",
                    "maxSetupTime",
                    "noCheckpointFor",
                    "idleGpuFor",
                    "keepFailedFor")
                .map(policy::get))
        .flatMap(Optional::stream)
        .findFirst()
        .ifPresent(
            field -> {
              throw field.error(
                  "does not apply to an existing VM, which runs its own work; remove it");
            });
    Field name = task.require("name", vm.name());
    if (!name.as(TaskName::parse).equals(TaskName.forMachine(vm.name()))) {
      throw name.error(
          "events lead to an existing VM's task by its name; write name: %s",
          TaskName.forMachine(vm.name()));
    } else if (checkpoints != null && checkpoints.localDir() != null) {
      throw task.require("checkpoints", "")
          .error(
              "an existing VM has no agent to upload a folder; give only the uri that it saves to");
    }
  }

  private static Map<String, String> labels(Field field) {
    Map<String, String> labels = new TreeMap<>();
    field
        .entries()
        .forEach(
            (written, value) -> {
              String key = written.toLowerCase(Locale.ROOT);
              if (!key.matches("(?!respot|goog)[a-z][-a-z0-9_]{0,62}")
                  || labels.size() == MAX_LABELS) {
                throw value.error(
                    "use at most %d keys of letters, digits, - and _, none starting with respot or goog",
                    MAX_LABELS);
              }
              labels.put(
                  key,
                  value.lowerCase(
                      "[-a-z0-9_]{0,63}",
                      "a label's value, which has at most 63 letters, digits, - and _",
                      "ca-en or 0-01"));
            });
    return labels;
  }

  private static List<Zone> zones(Field field) {
    List<Zone> zones =
        field.items(MAX_ZONES).stream()
            .map(item -> item.as(text -> new Zone(text.toLowerCase(Locale.ROOT))))
            .distinct()
            .toList();
    if (zones.isEmpty()) {
      throw field.error("the list is empty; name at least one zone, like [us-central1-a]");
    }
    return zones;
  }

  /** Null for a task that lists zones. One that asks for a GPU may leave out both. */
  private static @Nullable Regions regions(Section task, MachineSpec machine) {
    Field field = task.get("regions").orElse(null);
    if (field == null && task.get("zones").isEmpty() && machine.requirements().isPresent()) {
      return Regions.ANYWHERE;
    } else if (field == null) {
      task.require(
          "zones",
          "[us-central1-a, us-central1-b]"
              + (machine instanceof GkeSpec ? "" : ", or regions: [us]"));
      return null;
    } else if (task.get("zones").isPresent()) {
      throw field.error("'zones' is given too; keep one of them");
    }
    List<String> prefixes =
        field.items(MAX_ZONES).stream()
            .map(item -> item.as(Regions::parsePrefix))
            .distinct()
            .toList();
    if (prefixes.isEmpty()) {
      throw field.error("the list is empty; name at least one, like [europe] or [us-central1]");
    }
    return new Regions(prefixes);
  }

  private static String project(Field field) {
    String project = field.text().strip().toLowerCase(Locale.ROOT);
    if (!Deployment.isProjectId(project)) {
      throw field.error("'%s' is not a project id; write it like my-project-123", field.text());
    }
    return project;
  }

  private static String serviceAccount(Field field) {
    return field.lowerCase(
        "[-a-z0-9._]+@[-a-z0-9.]+\\.gserviceaccount\\.com",
        "a service account",
        "trainer@my-project.iam.gserviceaccount.com");
  }
}
