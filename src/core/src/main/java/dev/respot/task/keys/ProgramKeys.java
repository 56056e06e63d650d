package dev.respot.task.keys;

import dev.respot.task.CheckpointSpec;
import dev.respot.task.Program;
import dev.respot.task.shell.Forwarding;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keys that say what runs on each machine. */
public final class ProgramKeys {
  public static final List<String> KEYS =
      List.of(
          "setup",
          "setupCache",
          "command",
          "env",
          "secrets",
          "inputs",
          "mounts",
          "outputs",
          "image",
          "resume");

  private static final Pattern SECRET =
      Pattern.compile("(projects/[-a-z0-9]+/secrets/)?[-\\w]{1,255}(/versions/[-\\w]+)?");
  private static final int MAX_ARGUMENTS = 1000;
  private static final Pattern PLACEHOLDER = Pattern.compile("(?<!\\$)\\{[A-Za-z_]+}");

  /** Words appended after a pipe, a comment or the end of a block would not reach the trainer. */
  private static final Pattern HIDES_THE_PROGRAM =
      Pattern.compile("\\||(^|\\s)#|[;&]$|(^|;)\\s*(fi|done|esac|[})])$");

  private static final Pattern PIPES_TO_TEE = Pattern.compile("\\|&?\\s*tee\\b");

  private ProgramKeys() {}

  /** A Batch job brings a program of its own, which the task file's keys add to. */
  public static Program read(
      Section task,
      @Nullable BatchJob job,
      @Nullable CheckpointSpec checkpoints,
      Consumer<String> warnings) {
    String localDir = checkpoints == null ? null : checkpoints.localDir();
    Optional<Section> resume =
        task.get("resume").map(field -> field.section("args", "usesEnv", "check"));
    Optional<Field> args = resume.flatMap(section -> section.get("args"));
    if (args.isPresent() && checkpoints == null) {
      throw args.get().error("there is nothing to resume from; remove checkpoints: false");
    }
    List<String> resumeArgs = args.map(ProgramKeys::resumeArgs).orElse(List.of());
    boolean keepsJobsCommand = job != null && task.get("command").isEmpty();
    Program base =
        job == null
            ? Program.NONE
            : job.program(
                new Forwarding(job.place(), keepsJobsCommand ? resumeArgs.size() : 0, warnings));
    Map<String, String> env = variables(base.env(), task.get("env"), Field::text);
    Map<String, String> secrets =
        variables(base.secrets(), task.get("secrets"), ProgramKeys::secret);
    secrets.keySet().stream()
        .filter(env::containsKey)
        .findFirst()
        .ifPresent(
            name -> {
              throw task.get("secrets")
                  .orElse(task.owner())
                  .error("%s is in env too; keep one", name);
            });
    Program program =
        new Program(
            task.get("setup").map(Field::text).orElse(null),
            keepsJobsCommand
                ? base.command()
                : command(
                    task.require("command", "[python3, train.py]"), resumeArgs.size(), warnings),
            env,
            secrets,
            FileKeys.inputs(task),
            task.get("image")
                .map(field -> image(field, keepsJobsCommand ? base.image() : null))
                .orElse(base.image()),
            resumeArgs,
            resume.flatMap(section -> section.get("usesEnv")).map(Field::bool).orElse(false),
            !resume.flatMap(section -> section.get("check")).map(Field::bool).orElse(true),
            FileKeys.mounts(task, localDir),
            FileKeys.setupCache(task, localDir),
            FileKeys.taskInputs(task),
            FileKeys.outputs(task));
    return job == null ? program : job.confine(program, warnings);
  }

  private static Program.Image image(Field field, Program.@Nullable Image ofJob) {
    Section keys = imageSection(field);
    Field name = keys.require("name", "pytorch/pytorch:latest");
    if (!name.text().matches("[a-z0-9][-\\w./:@]{0,499}")) {
      throw name.error(
          "'%s' is not a container image; write it like pytorch/pytorch:latest", name.text());
    }
    boolean logsIn = keys.get("username").isPresent() || keys.get("passwordSecret").isPresent();
    return new Program.Image(
        name.text(),
        logsIn ? keys.require("username", "me").text() : null,
        logsIn ? secret(keys.require("passwordSecret", "registry-token")) : null,
        keys.get("options")
            .map(words -> words.items(MAX_ARGUMENTS).stream().map(Field::text).toList())
            .orElse(ofJob == null ? List.of() : ofJob.options()),
        ofJob != null && ofJob.keepsEntrypoint());
  }

  /** The error leaves out what was written, in case that was the secret itself. */
  static String secret(Field field) {
    String name = field.text().strip();
    if (!SECRET.matcher(name).matches() || name.matches("(hf_|ghp_|sk-)\\w{20,}")) {
      throw field.error(
          "write the secret's name, like my-secret or projects/P/secrets/my-secret/versions/3, and never its value");
    }
    return name;
  }

  private static List<String> command(Field field, int resumeArgs, Consumer<String> warnings) {
    Forwarding forwarding = new Forwarding(field, resumeArgs, warnings);
    if (field.isList()) {
      List<String> words = field.items(MAX_ARGUMENTS).stream().map(Field::text).toList();
      words.forEach(word -> refusePlaceholders(field, word));
      if (words.isEmpty() || words.get(0).isBlank()) {
        throw field.error("names no program; write it like [python3, train.py]");
      }
      return forwarding.throughWords(words);
    }
    String script = field.text().strip();
    if (script.isEmpty()) {
      throw field.error("names no program; write it like python3 train.py");
    }
    refusePlaceholders(field, script);
    if (resumeArgs > 0 && !script.contains("$@")) {
      String lastLine = script.substring(script.lastIndexOf('\n') + 1);
      if (HIDES_THE_PROGRAM.matcher(lastLine.replaceAll("'[^']*'|\"[^\"]*\"", "''")).find()) {
        throw field.error(
            "resume.args cannot be appended to '%s'; write \"$@\" where they belong", lastLine);
      }
    }
    script = forwarding.throughCommand(script);
    // tee succeeds whatever the trainer before it did.
    return PIPES_TO_TEE.matcher(script).find()
        ? List.of("bash", "-o", "pipefail", "-c", script, "bash")
        : List.of("bash", "-c", script, "bash");
  }

  /** {step} is left alone, since trainers have templates of their own. */
  private static void refusePlaceholders(Field field, String text) {
    if (text.matches("(?s)(.*[ =\"])?\\{checkpoint}\"?( .*)?")) {
      throw field.error("{checkpoint} is filled in only in resume.args; move that argument there");
    }
  }

  private static List<String> resumeArgs(Field field) {
    if (field.isScalar() && field.text().strip().contains(" ")) {
      throw field.error("write one item for each word, like [--resume, \"{checkpoint}\"]");
    }
    List<Field> items = field.items(MAX_ARGUMENTS);
    for (Field item : items) {
      Matcher placeholder = PLACEHOLDER.matcher(item.text());
      while (placeholder.find()) {
        if (!List.of(Program.CHECKPOINT, Program.STEP).contains(placeholder.group())) {
          throw item.error("%s is not known; use {checkpoint} or {step}", placeholder.group());
        }
      }
    }
    return items.stream().map(Field::text).toList();
  }

  private static Map<String, String> variables(
      Map<String, String> base, Optional<Field> field, Function<Field, String> read) {
    Map<String, String> variables = new TreeMap<>(base);
    field
        .map(Field::entries)
        .orElse(Map.of())
        .forEach((name, value) -> variables.put(variableName(name, value), read.apply(value)));
    return variables;
  }

  private static String variableName(String name, Field value) {
    if (!name.matches("[A-Za-z_][A-Za-z0-9_]*")) {
      throw value.error("is not a variable's name; use letters, digits and underscores");
    }
    if (name.startsWith("RESPOT_")) {
      throw value.error("respot sets the variables that start with RESPOT_; use another name");
    }
    return name;
  }

  static Section imageSection(Field field) {
    return field.isScalar()
        ? new Section(field, Map.of("name", field))
        : field.section("name", "username", "passwordSecret", "options");
  }
}
