package dev.respot.view;

import static java.util.stream.Collectors.joining;

import dev.respot.cloud.Durations;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.Policy;
import dev.respot.task.Program;
import dev.respot.task.TaskSpec;
import dev.respot.task.Webhook;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings that a task runs with, in words and by their keys. */
public final class TaskSettings {
  private static final int MAX_ENTRIES = 40;

  private TaskSettings() {}

  /** Leaves out what is empty or as by default. */
  public static Map<String, String> of(TaskSpec spec) {
    Program program = spec.program();
    Map<String, @Nullable Object> settings = new LinkedHashMap<>();
    List<String> command = program.command();
    boolean isScript =
        command.size() == 4 && command.equals(List.of("bash", "-c", command.get(2), "bash"));
    settings.put("command", isScript ? command.get(2) : Formats.words(command));
    settings.put("setup", program.setup());
    settings.put("env", program.env());
    settings.put("secrets", program.secrets());
    settings.put("image", program.image() == null ? null : program.image().name());
    Map<String, Object> inputs = new LinkedHashMap<>(program.inputs());
    if (program.taskInputs() != null) {
      program
          .taskInputs()
          .forEach((place, from) -> inputs.put(place, "task:" + from.task() + "/" + from.path()));
    }
    settings.put("inputs", inputs);
    settings.put("mounts", program.mounts());
    settings.put("outputs", program.outputs());
    settings.put("after", spec.after());
    settings.put("machines", spec.machine().describe());
    settings.put("zones", spec.zones());
    settings.put("regions", spec.regions() == null ? null : spec.regions().prefixes());
    settings.put(
        "checkpoints",
        Optional.ofNullable(spec.checkpoints())
            .map(CheckpointSpec::uri)
            .filter(uri -> !uri.equals(CheckpointSpec.UNPLACED))
            .orElse(null));
    settings.put("resume.args", Formats.words(program.resumeArgs()));
    settings.put("policy", policy(spec.policy()));
    settings.put("deadline", spec.economy().deadline());
    settings.put("maxCost", spec.economy().maxCostUsd());
    settings.put("labels", spec.labels());
    settings.put("notify", spec.webhook() == null ? null : webhook(spec.webhook()));
    Map<String, String> words = new LinkedHashMap<>();
    settings.forEach((key, value) -> words.put(key, inWords(value)));
    words.values().removeIf(String::isEmpty);
    return words;
  }

  private static String webhook(Webhook webhook) {
    return webhook.on().isEmpty()
        ? "false"
        : webhook.secret()
            + " on "
            + inWords(webhook.on().stream().map(Webhook.Event::key).toList());
  }

  private static Map<String, String> policy(Policy policy) {
    Map<String, String> usual = keys(Policy.DEFAULT);
    Map<String, String> own = keys(policy);
    own.entrySet().removeAll(usual.entrySet());
    return own;
  }

  private static Map<String, String> keys(Policy policy) {
    Map<String, @Nullable Object> keys = new LinkedHashMap<>();
    keys.put(
        "capacity", policy.capacities().stream().map(it -> it.words()).collect(joining(" then ")));
    keys.put("onDemandAfter.preemptions", policy.onDemandAfterPreemptions());
    keys.put("onDemandAfter.noCapacityFor", policy.onDemandAfterWaiting());
    keys.put("maxFailures", policy.maxFailures());
    keys.put("maxFaults", policy.maxFaults());
    keys.put("maxPreemptionsWithoutProgress", policy.maxPreemptionsWithoutProgress());
    keys.put("retryExitCodes", policy.retryExitCodes());
    keys.put("noCheckpointFor", policy.noCheckpointFor());
    keys.put("idleGpuFor", policy.idleGpuFor());
    keys.put("onStop", policy.onStop());
    keys.put("maxOnDemandHours", policy.maxOnDemandTime());
    keys.put("maxRunTime", policy.maxRunTime());
    keys.put("maxSetupTime", policy.maxSetupTime());
    keys.put("maxQueueTime", policy.maxQueueTime());
    keys.put("keepFailedFor", policy.keepFailedFor());
    keys.put("elastic", policy.elastic() != null);
    Map<String, String> words = new LinkedHashMap<>();
    keys.forEach((key, value) -> words.put(key, value == null ? "never" : inWords(value)));
    return words;
  }

  private static String inWords(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      return inWords(
          map.entrySet().stream().map(each -> each.getKey() + "=" + each.getValue()).toList());
    } else if (value instanceof List<?> list) {
      return list.stream().limit(MAX_ENTRIES).map(String::valueOf).collect(joining(", "))
          + (list.size() > MAX_ENTRIES ? ", and " + (list.size() - MAX_ENTRIES) + " more" : "");
    }
    return value instanceof Duration time
        ? Durations.format(time)
        : value == null ? "" : value.toString();
  }
}
