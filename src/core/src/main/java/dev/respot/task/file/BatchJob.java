package dev.respot.task.file;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.machine.Hardware;
import dev.respot.task.Program;
import dev.respot.task.file.shell.Forwarding;
import dev.respot.task.file.shell.ShellWord;
import dev.respot.task.file.yaml.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A user's own Cloud Batch job. Its runnables become the task's command, so that the agent runs
 * them under orders like any other (rule 1); the rest of the job goes to Batch as it is.
 */
public record BatchJob(Field place, ObjectNode json) {
  private static final String TASK = "/taskGroups/0/taskSpec";
  private static final String POLICY = "/allocationPolicy/instances/0/policy";
  private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");
  private static final Pattern WORD = Pattern.compile("(?:" + QUOTED + "|\\S)++");

  public static BatchJob parse(Field place, @Nullable String text) {
    if (text == null) {
      throw place.error("the job's file was not sent with the task");
    }
    BatchJob job = new BatchJob(place, JobFile.read(place, text));
    job.check();
    return job;
  }

  private void check() {
    if (json.path("taskGroups").size() != 1 || json.at("/taskGroups/0/taskCount").asInt(1) > 1) {
      throw place.error("the job must have one task group with one task; for a gang, use vm.count");
    } else if (json.at("/allocationPolicy/instances/0").has("instanceTemplate")) {
      throw place.error(
          "Batch cannot change a template's capacity; give the job an instance policy instead");
    }
    List<JsonNode> runnables = runnables();
    if (runnables.isEmpty()
        || runnables.stream()
            .anyMatch(
                each ->
                    each.has("barrier")
                        || each.path("background").asBoolean()
                        || each.path("alwaysRun").asBoolean())
        || runnables.subList(0, runnables.size() - 1).stream()
            .anyMatch(each -> !each.has("script") || container() != null)) {
      throw place.error(
          "respot runs scripts in a row, or one container; join the job's runnables into either");
    }
    if (!runnables.stream().allMatch(BatchJob::namesWork)) {
      throw place.error(
          "a runnable has nothing to run; give it script.text, script.path or container.imageUri");
    }
    for (JsonNode environment : json.findValues("environment")) {
      if (environment.has("encryptedVariables")) {
        throw place.error("encryptedVariables cannot be read on the machine; use secretVariables");
      }
    }
    if (container() != null && requireNonNull(container()).has("password")) {
      throw place.error(
          "respot stores no password; remove it, and set image: {name, username, passwordSecret}");
    }
  }

  private static boolean namesWork(JsonNode runnable) {
    return Stream.of("/script/text", "/script/path", "/container/imageUri")
        .anyMatch(key -> runnable.at(key).isTextual());
  }

  @Nullable String machineType() {
    return json.at(POLICY + "/machineType").textValue();
  }

  public @Nullable String serviceAccount() {
    return json.at("/allocationPolicy/serviceAccount/email").textValue();
  }

  Hardware hardware(String machineType) {
    JsonNode gpus = json.at(POLICY + "/accelerators/0");
    return Hardware.of(machineType)
        .withAccelerator(gpus.path("type").textValue())
        .withAcceleratorCount(gpus.path("count").asInt(0));
  }

  /** The job's work, ready to be given resume arguments. */
  Program program(Forwarding forwarding) {
    Program program =
        Program.NONE.withEnv(variables("variables")).withSecrets(variables("secretVariables"));
    JsonNode container = container();
    if (container == null) {
      return program.withCommand(List.of("bash", "-e", "-c", script(forwarding), "bash"));
    }
    List<String> options = new ArrayList<>();
    List<String> volumes = texts(container.path("volumes"));
    if (volumes.isEmpty()) {
      for (JsonNode volume : json.at(TASK + "/volumes")) {
        String path = volume.path("mountPath").asText();
        volumes.add(path + ":" + path);
      }
    }
    volumes.forEach(volume -> options.add("--volume=" + volume));
    options.addAll(words(container.path("options").asText("")));
    List<String> command = texts(container.path("commands"));
    String entrypoint = container.path("entrypoint").asText("");
    if (!entrypoint.isEmpty()) {
      command.add(0, entrypoint);
    } else if (!command.isEmpty() && command.get(0).matches("-[a-z]*c[a-z]*")) {
      forwarding.warn(
          "if the image's entry point is a shell, it drops resume.args; name it in entrypoint");
    }
    Program.Image image =
        new Program.Image(
            container.path("imageUri").asText(), null, null, options, entrypoint.isEmpty());
    return program.withImage(image).withCommand(forwarding.throughWords(command));
  }

  /**
   * The program, with the job's {@code blockExternalNetwork}. Batch lets blocked containers reach
   * only one another, so for the one container that respot runs, that is no network at all.
   */
  Program confine(Program program, Consumer<String> warnings) {
    JsonNode container = container();
    if (container == null || !container.path("blockExternalNetwork").asBoolean()) {
      return program;
    }
    Program.Image image = requireNonNull(program.image());
    boolean namesNetwork =
        image.options().stream().anyMatch(word -> word.matches("--net(work)?(=.*)?"));
    String outcome =
        namesNetwork
            ? "is not kept, since the container's options name a network; remove one of them"
            : "is kept as --network=none, so setup and the command cannot reach even Cloud Storage; use inputs and checkpoints.localDir";
    warnings.accept(place.error("blockExternalNetwork %s", outcome).getMessage());
    if (namesNetwork) {
      return program;
    }
    List<String> options =
        Stream.concat(image.options().stream(), Stream.of("--network=none")).toList();
    return program.withImage(
        new Program.Image(
            image.name(),
            image.username(),
            image.passwordSecret(),
            options,
            image.keepsEntrypoint()));
  }

  /** Each script runs as Batch would run it, by its own first line. The last gets the arguments. */
  private String script(Forwarding forwarding) {
    List<String> lines = new ArrayList<>();
    List<JsonNode> runnables = runnables();
    for (int i = 0; i < runnables.size(); i++) {
      JsonNode script = runnables.get(i).path("script");
      boolean isLast = i == runnables.size() - 1;
      String run = ShellWord.singleQuoted(script.path("path").asText());
      if (script.has("text")) {
        String written = script.get("text").asText();
        String text = isLast ? forwarding.throughFile(written) : written;
        if (i > 0 && !text.equals(written)) {
          forwarding.warn("the job has several scripts, and only the last gets resume.args");
        }
        run = "./.respot-script-" + i;
        lines.add("printf %s " + ShellWord.singleQuoted(text) + " >" + run + "; chmod +x " + run);
      }
      boolean tolerant = runnables.get(i).path("ignoreExitStatus").asBoolean();
      lines.add(run + (isLast ? " \"$@\"" : "") + (tolerant ? " || true" : ""));
    }
    return String.join("\n", lines);
  }

  private Map<String, String> variables(String kind) {
    Map<String, String> variables = new TreeMap<>();
    Stream.concat(Stream.of(json.at(TASK)), runnables().stream())
        .flatMap(owner -> owner.at("/environment/" + kind).propertyStream())
        .forEach(entry -> variables.put(entry.getKey(), entry.getValue().asText()));
    return variables;
  }

  private List<JsonNode> runnables() {
    return json.at(TASK + "/runnables").valueStream().toList();
  }

  private @Nullable JsonNode container() {
    return runnables().stream()
        .filter(each -> each.has("container"))
        .map(each -> each.get("container"))
        .findFirst()
        .orElse(null);
  }

  private static List<String> texts(JsonNode list) {
    return list.valueStream()
        .map(JsonNode::asText)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** Batch takes a container's options as one string, with a shell's quotes. */
  private static List<String> words(String text) {
    return WORD.matcher(text)
        .results()
        .map(word -> QUOTED.matcher(word.group()).replaceAll("$1$2"))
        .toList();
  }
}
