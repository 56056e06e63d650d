package dev.respot.task.file;

import static dev.respot.task.file.ValueType.BUCKET_PATH;
import static dev.respot.task.file.ValueType.POSITIVE_DURATION;
import static dev.respot.task.file.ValueType.STRING;
import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.number;
import static dev.respot.task.file.ValueType.oneOf;
import static dev.respot.task.file.ValueType.sectionOrSwitch;

import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.CheckpointSpec.Implied;
import dev.respot.task.CheckpointSpec.Restore;
import dev.respot.task.Program;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Declares and reads {@code checkpoints}. */
public final class CheckpointKeys {
  private static final int MAX_PATTERNS = 100;

  public static final KeyGroup KEYS = new KeyGroup();
  private static final Key<String> URI =
      KEYS.add(
          Key.of(
                  "uri",
                  BUCKET_PATH.readBy(Field::text),
                  "The task's own folder. `{name}` in it is the task's name.")
              .defaultsTo("a folder in the deployment's bucket"));
  private static final Key<String> LOCAL_DIR =
      KEYS.add(
          Key.of(
              "localDir",
              STRING.readBy(CheckpointKeys::localDir),
              "The folder that the agent uploads and restores into: `.`, or one inside the working directory."));
  private static final Key<List<String>> EXCLUDE =
      KEYS.add(
          Key.of(
              "exclude",
              listOf(STRING.readBy(CheckpointKeys::pattern), MAX_PATTERNS),
              "Patterns of [files that are not kept](keeping.md)."));
  private static final Key<String> LAYOUT =
      KEYS.add(
          Key.of(
                  "layout",
                  oneOf(CheckpointScan.layoutNames()),
                  "The framework that wrote the checkpoints.")
              .orElse(CheckpointSpec.AUTO));
  private static final Key<String> PATTERN =
      KEYS.add(Key.of("pattern", STRING, "A custom checkpoint's name, like `step-{step}`."));
  private static final Key<List<String>> REQUIRED =
      KEYS.add(
          Key.of(
                  "required",
                  listOf(STRING, MAX_PATTERNS),
                  "Files that a custom checkpoint must have.")
              .orElse(List.of()));
  private static final Key<String> MARKER =
      KEYS.add(Key.of("marker", STRING, "The file of a custom checkpoint that is written last."));
  private static final Key<Restore> RESTORE =
      KEYS.add(
          Key.of(
                  "restore",
                  oneOf(List.of("auto", "all", "chosen"))
                      .map(mode -> Restore.valueOf(mode.toUpperCase(Locale.ROOT))),
                  "How much of `localDir` [comes back](resuming.md#what-comes-back): older saves within a budget, all of them, or only the chosen checkpoint.")
              .orElse(Restore.AUTO));
  private static final Key<Integer> KEEP =
      KEYS.add(
          Key.of("keep", number(1, 10_000), "Delete all but this many proven checkpoints.")
              .defaultsTo("all"));
  private static final Key<Duration> EVERY =
      KEYS.add(
          Key.of(
                  "every",
                  POSITIVE_DURATION,
                  "Ask the trainer to save when its last save is this old.")
              .defaultsTo("[by measured times](saving.md#the-timer)")
              .shownAs(spec -> spec.checkpoints() == null ? null : spec.checkpoints().every()));
  private static final Key<ObjectUri> START_FROM =
      KEYS.add(
          Key.of(
              "startFrom",
              BUCKET_PATH.map(ObjectUri::asFolder),
              "Another run's folder or checkpoint, used until the task has its own."));

  static final Key<Optional<Section>> CHECKPOINTS =
      Key.of(
              "checkpoints",
              sectionOrSwitch(KEYS),
              "Where checkpoints are, and how to tell a whole one. Without it the working directory is kept; `false` keeps nothing.")
          .shownAs(
              spec ->
                  spec.checkpoints() == null
                          || spec.checkpoints().uri().equals(CheckpointSpec.UNPLACED)
                      ? null
                      : spec.checkpoints().uri());

  private CheckpointKeys() {}

  /** Null for a task that keeps nothing. */
  static @Nullable CheckpointSpec read(Section task, String name) {
    Field field = CHECKPOINTS.field(task).orElse(null);
    if (field != null
        && field.isScalar()
        && !field.text().strip().matches("(?i)true|yes|on|false|no|off")) {
      throw field.error(
          "found '%s'; write keys and values, like {uri: gs://my-bucket/run}, or false",
          field.text());
    }
    return field == null
        ? CheckpointSpec.DEFAULT
        : CHECKPOINTS.type().read(field).map(keys -> checkpoints(keys, name)).orElse(null);
  }

  private static CheckpointSpec checkpoints(Section keys, String task) {
    Optional<ObjectUri> uri =
        URI.field(keys)
            .map(
                field ->
                    field.as(
                        text ->
                            ObjectUri.parse(
                                text.replace("{name}", task).replaceFirst("/+$", "/"))));
    Optional<String> localDir = LOCAL_DIR.given(keys);
    if (RESTORE.given(keys).isPresent() && localDir.isEmpty()) {
      throw RESTORE.error(
          keys, "only a local folder is restored; add localDir: out, or remove this key");
    }
    return new CheckpointSpec(
        uri.map(ObjectUri::asFolder).orElse(CheckpointSpec.UNPLACED),
        layout(keys),
        localDir.orElse(uri.isPresent() ? null : CheckpointSpec.WORKDIR),
        PATTERN.orNull(keys),
        REQUIRED.get(keys),
        MARKER.orNull(keys),
        KEEP.orNull(keys),
        START_FROM.orNull(keys),
        RESTORE.given(keys).orElse(null),
        EXCLUDE.given(keys).filter(patterns -> !patterns.isEmpty()).orElse(null),
        uri.isPresent() ? null : localDir.isPresent() ? Implied.URI : Implied.URI_AND_LOCAL_DIR,
        EVERY.orNull(keys));
  }

  private static String layout(Section keys) {
    boolean isDescribed = PATTERN.isIn(keys) || REQUIRED.isIn(keys) || MARKER.isIn(keys);
    String layout = LAYOUT.get(keys);
    if (layout.equals(CheckpointSpec.CUSTOM)
        || (isDescribed && layout.equals(CheckpointSpec.AUTO))) {
      checkCustom(keys);
      return CheckpointSpec.CUSTOM;
    } else if (isDescribed) {
      throw keys.owner()
          .error("pattern, required and marker describe a custom layout; remove layout");
    }
    return layout;
  }

  private static void checkCustom(Section keys) {
    String pattern = PATTERN.require(keys, "\"step-{step}\"");
    int first = pattern.indexOf(Program.STEP);
    if (first <= pattern.replaceFirst("/+$", "").lastIndexOf('/')
        || first != pattern.lastIndexOf(Program.STEP)) {
      throw PATTERN.error(
          keys, "needs {step} exactly once, in its last part, like \"step-{step}\"");
    }
    boolean namesFiles = pattern.substring(first).contains(".");
    if (!namesFiles && !MARKER.isIn(keys) && !REQUIRED.isIn(keys)) {
      throw PATTERN.error(
          keys,
          "cannot tell a torn folder from a whole one; add marker: FILE or required: [FILES]");
    }
  }

  private static String pattern(Field item) {
    String pattern = item.text().strip();
    if (pattern.startsWith("!")) {
      throw item.error("a pattern cannot take files back; name only those to leave out");
    }
    item.innerPath(pattern.replaceFirst("^/", ""), "data or \"*.tmp\"");
    return pattern;
  }

  /** The agent clears stale saves out of this folder, so it must be the task's own. */
  private static String localDir(Field field) {
    return field.text().strip().matches("\\.(/\\.?)*")
        ? CheckpointSpec.WORKDIR
        : field.innerPath(field.text(), "out, or . for all of it");
  }
}
