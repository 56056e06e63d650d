package dev.respot.task.keys;

import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.CheckpointSpec.Implied;
import dev.respot.task.Program;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code checkpoints}. */
public final class CheckpointKeys {
  private static final int MAX_PATTERNS = 100;

  private CheckpointKeys() {}

  /** Null for a task that keeps nothing. */
  public static @Nullable CheckpointSpec read(Field field, String task, List<String> layouts) {
    if (field.isScalar() && field.text().strip().matches("(?i)true|yes|on|false|no|off")) {
      return field.bool() ? CheckpointSpec.DEFAULT : null;
    }
    Section keys =
        field.section(
            "uri",
            "layout",
            "localDir",
            "pattern",
            "required",
            "marker",
            "keep",
            "startFrom",
            "restore",
            "exclude");
    boolean described = Stream.of("pattern", "required", "marker").anyMatch(key -> has(keys, key));
    String layout = keys.get("layout").map(name -> name.oneOf(layouts)).orElse(CheckpointSpec.AUTO);
    if (described && layout.equals(CheckpointSpec.AUTO)) {
      layout = CheckpointSpec.CUSTOM;
    }
    if (layout.equals(CheckpointSpec.CUSTOM)) {
      checkCustom(keys);
    } else if (described) {
      throw field.error("pattern, required and marker describe a custom layout; remove layout");
    }
    Optional<ObjectUri> uri =
        keys.get("uri")
            .map(
                it ->
                    it.as(
                        text ->
                            ObjectUri.parse(
                                text.replace("{name}", task).replaceFirst("/+$", "/"))));
    Optional<String> localDir = keys.get("localDir").map(CheckpointKeys::localDir);
    Implied implied =
        uri.isPresent() ? null : localDir.isPresent() ? Implied.URI : Implied.URI_AND_LOCAL_DIR;
    return new CheckpointSpec(
        uri.map(ObjectUri::asFolder).orElse(CheckpointSpec.UNPLACED),
        layout,
        localDir.orElse(uri.isPresent() ? null : CheckpointSpec.WORKDIR),
        keys.get("pattern").map(Field::text).orElse(null),
        keys.get("required")
            .map(names -> names.items(100).stream().map(Field::text).toList())
            .orElse(List.of()),
        keys.get("marker").map(Field::text).orElse(null),
        keys.get("keep").map(keep -> keep.number(1, 10_000)).orElse(null),
        keys.get("startFrom").map(CheckpointKeys::folder).orElse(null),
        keys.get("restore").map(mode -> restore(mode, keys)).orElse(null),
        keys.get("exclude").map(CheckpointKeys::patterns).filter(it -> !it.isEmpty()).orElse(null),
        implied);
  }

  private static List<String> patterns(Field field) {
    return field.items(MAX_PATTERNS).stream()
        .map(
            item -> {
              String pattern = item.text().strip();
              if (pattern.startsWith("!")) {
                throw item.error("a pattern cannot take files back; name only those to leave out");
              }
              item.innerPath(pattern.replaceFirst("^/", ""), "data or \"*.tmp\"");
              return pattern;
            })
        .toList();
  }

  private static CheckpointSpec.Restore restore(Field field, Section keys) {
    String mode = field.oneOf(List.of("auto", "all", "chosen"));
    if (!has(keys, "localDir")) {
      throw field.error("only a local folder is restored; add localDir: out, or remove this key");
    }
    return CheckpointSpec.Restore.valueOf(mode.toUpperCase(Locale.ROOT));
  }

  private static void checkCustom(Section keys) {
    Field pattern = keys.require("pattern", "\"step-{step}\"");
    int first = pattern.text().indexOf(Program.STEP);
    if (first <= pattern.text().replaceFirst("/+$", "").lastIndexOf('/')
        || first != pattern.text().lastIndexOf(Program.STEP)) {
      throw pattern.error("needs {step} exactly once, in its last part, like \"step-{step}\"");
    }
    boolean namesFiles = pattern.text().substring(first).contains(".");
    if (!namesFiles && !has(keys, "marker") && !has(keys, "required")) {
      throw pattern.error(
          "cannot tell a torn folder from a whole one; add marker: FILE or required: [FILES]");
    }
  }

  private static boolean has(Section keys, String key) {
    return keys.get(key).isPresent();
  }

  private static ObjectUri folder(Field field) {
    return field.as(ObjectUri::parse).asFolder();
  }

  /** The agent clears stale saves out of this folder, so it must be the task's own. */
  private static String localDir(Field field) {
    return field.text().strip().matches("\\.(/\\.?)*")
        ? CheckpointSpec.WORKDIR
        : field.innerPath(field.text(), "out, or . for all of it");
  }
}
