package dev.respot.task.file;

import static dev.respot.task.file.ValueType.STRING;
import static dev.respot.task.file.ValueType.TEXT;
import static dev.respot.task.file.ValueType.entriesOf;
import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.lowerCase;
import static dev.respot.task.file.ValueType.parsed;
import static dev.respot.task.file.ValueType.section;

import dev.respot.deployment.Deployment;
import dev.respot.machine.GkeSpec;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.Regions;
import dev.respot.machine.Zone;
import dev.respot.task.TaskName;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskSpecBuilder;
import dev.respot.task.Webhook;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Declares the keys that name and place a task, and gathers all the others into one file. */
public final class TaskKeys {
  private static final int MAX_ZONES = 64;
  private static final int MAX_LABELS = 32;
  static final int MAX_PRODUCERS = 5000;

  public static final KeyGroup KEYS = new KeyGroup();
  static final Key<String> NAME =
      KEYS.add(
          Key.of(
                  "name",
                  parsed(TaskName::parse)
                      .with("pattern", "^[A-Za-z]([-A-Za-z0-9]{0,38}[A-Za-z0-9])?$"),
                  "Up to 40 letters, digits and inner hyphens, starting with a letter. A finished task's name can be used again, and the new task [goes on from the checkpoints](resuming.md#a-folder-that-was-used-before) that it finds.")
              .required("my-run"));
  private static final Key<List<Zone>> ZONES =
      KEYS.add(
          Key.of(
                  "zones",
                  listOf(parsed(text -> new Zone(text.toLowerCase(Locale.ROOT))), MAX_ZONES)
                      .with("minItems", 1),
                  "Where it may run, in order of preference.")
              .defaultsTo("")
              .shownAs(TaskSpec::zones));
  static final Key<List<String>> REGIONS =
      KEYS.add(
          Key.of(
                  "regions",
                  listOf(parsed(Regions::parsePrefix), MAX_ZONES).with("minItems", 1),
                  "In place of `zones`: regions or their starts, like `europe` or `us-east4`. respot takes [the cheapest offer](offers.md) in them.")
              .defaultsTo("anywhere, for a task with `gpus`, `cpus` or `memoryGb`")
              .shownAs(spec -> spec.regions() == null ? null : spec.regions().prefixes()));
  static final Key<Map<String, String>> LABELS =
      KEYS.add(
          Key.of(
                  "labels",
                  entriesOf(TEXT)
                      .with("maxProperties", MAX_LABELS)
                      .withRange("Up to " + MAX_LABELS + ".")
                      .readBy(TaskKeys::labels),
                  "Keys and values of at most 63 letters, digits, `-` and `_`. The machines get them, and [commands choose by them](watching.md#from-the-command-line) with `--label`. No key may start with `respot` or `goog`.")
              .orElse(Map.of())
              .shownAs(TaskSpec::labels));
  static final Key<Webhook> NOTIFY = KEYS.add(NotifyKeys.NOTIFY);
  static final Key<List<String>> AFTER =
      KEYS.add(
          Key.of(
                  "after",
                  listOf(parsed(TaskName::parse), MAX_PRODUCERS)
                      .map(names -> names.stream().distinct().toList()),
                  "Tasks that [must succeed first](pipelines.md#waiting-for-other-tasks).")
              .shownAs(TaskSpec::after));
  static final Key<String> PROJECT =
      KEYS.add(
          Key.of(
                  "project",
                  STRING.readBy(TaskKeys::project),
                  "The machines' project, which is one of Terraform's `watched_projects`.")
              .defaultsTo("the deployment's"));
  static final Key<String> SERVICE_ACCOUNT =
      KEYS.add(
          Key.of(
                  "serviceAccount",
                  lowerCase(
                      "[-a-z0-9._]+@[-a-z0-9.]+\\.gserviceaccount\\.com",
                      "a service account",
                      "trainer@my-project.iam.gserviceaccount.com"),
                  "The machines' account, which is one of Terraform's `allowed_service_accounts`.")
              .defaultsTo("the deployment's training account"));

  /** Every key at the top of a task file. */
  static final KeyGroup ALL = all();

  static final ValueType<Section> FILE = section(ALL);

  private TaskKeys() {}

  private static KeyGroup all() {
    KeyGroup all =
        new KeyGroup(
            ProgramKeys.KEYS, KEYS, RequirementKeys.KEYS, MachineKeys.FORMS, CostKeys.KEYS);
    all.add(CheckpointKeys.CHECKPOINTS);
    all.add(PolicyKeys.POLICY);
    return all;
  }

  /** Begins a task with the keys that depend on no other. */
  static TaskSpecBuilder read(Section task, @Nullable BatchJob job) {
    return TaskSpecBuilder.builder()
        .project(PROJECT.orNull(task))
        .serviceAccount(
            SERVICE_ACCOUNT.given(task).orElse(job == null ? null : job.serviceAccount()))
        .labels(LABELS.get(task))
        .after(AFTER.given(task).filter(names -> !names.isEmpty()).orElse(null))
        .webhook(NOTIFY.orNull(task));
  }

  static List<Zone> zones(Section task) {
    if (ZONES.given(task).filter(List::isEmpty).isPresent()) {
      throw ZONES.error(task, "the list is empty; name at least one zone, like [us-central1-a]");
    }
    return ZONES.given(task).orElse(List.of()).stream().distinct().toList();
  }

  /** Null for a task that lists zones. One that asks for a GPU may leave out both. */
  static @Nullable Regions regions(Section task, MachineSpec machine) {
    if (!REGIONS.isIn(task) && !ZONES.isIn(task) && machine.requirements().isPresent()) {
      return Regions.ANYWHERE;
    } else if (!REGIONS.isIn(task)) {
      ZONES.require(
          task,
          "[us-central1-a, us-central1-b]"
              + (machine instanceof GkeSpec ? "" : ", or regions: [us]"));
      return null;
    } else if (ZONES.isIn(task)) {
      throw REGIONS.error(task, "'zones' is given too; keep one of them");
    }
    List<String> prefixes = REGIONS.get(task).stream().distinct().toList();
    if (prefixes.isEmpty()) {
      throw REGIONS.error(
          task, "the list is empty; name at least one, like [europe] or [us-central1]");
    }
    return new Regions(prefixes);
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

  private static String project(Field field) {
    String project = field.text().strip().toLowerCase(Locale.ROOT);
    if (!Deployment.isProjectId(project)) {
      throw field.error("'%s' is not a project id; write it like my-project-123", field.text());
    }
    return project;
  }
}
