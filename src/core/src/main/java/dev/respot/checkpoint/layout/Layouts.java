package dev.respot.checkpoint.layout;

import dev.respot.base.BadInput;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Save;
import dev.respot.task.CheckpointSpec;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The frameworks that respot knows. Where several could claim a folder, the first does. */
public final class Layouts {
  private static final Pattern WHOLE_LINE = Pattern.compile("(\\S+)");

  /** For saves of known formats from no known framework. */
  public static final Layout GENERAL = Layout.of("general", ".*");

  /** For saves whose formats show nothing. */
  public static final Layout UNKNOWN = Layout.of("unknown", ".*");

  public static final List<Layout> ALL =
      List.of(
          HuggingFace.LAYOUT,
          Layout.ofFolders(
                  "megatron",
                  "iter_\\d{7,}",
                  "mp_rank_\\d+[_\\d]*/.*|common\\.pt|metadata\\.json|__\\d+_\\d+\\.distcp",
                  RankFiles::megatron)
              .markedBy("metadata\\.json")
              .following(
                  new Pointer(
                      "latest_checkpointed_iteration.txt",
                      WHOLE_LINE,
                      c -> String.valueOf(c.step()))),
          Layout.ofFolders(
                  "deepspeed",
                  "(?!.*\\.ckpt$).*",
                  "[^/]*_(model|optim)_states\\.pt",
                  save -> RankFiles.deepSpeed(save, ""))
              .following(new Pointer("latest", WHOLE_LINE, Candidate::name)),
          Layout.ofFolders(
                  "orbax",
                  ".*",
                  "_CHECKPOINT_METADATA|commit_success\\.txt|[^/\\d]+/(_METADATA|_sharding|ocdbt\\.process_.*)",
                  Jax::orbax)
              .markedBy("commit_success\\.txt|_CHECKPOINT_METADATA")
              .withPicks(Jax::orbaxWouldPick),
          Layout.ofFolders("axlearn", "step_\\d+", "gda/.*|tf_\\d+/.*", Jax::axlearn)
              .markedBy("index")
              .resumingFromNewestWith("index"),
          Layout.ofFolders(
                  "levanter",
                  "step-\\d+",
                  "(.*/)?(\\.zarray|zarr\\.json|manifest\\.ocdbt)|d/\\p{XDigit}{32}",
                  Jax::levanter)
              .markedBy("metadata\\.json")
              .resumingFromNewestWith("metadata.json"),
          Lightning.LAYOUT,
          Layout.of("torch-dcp", "(.*/)?(\\.metadata(\\.tmp)?|__\\d+_\\d+\\.distcp)")
              .markedBy("(__\\d+)?\\.metadata")
              .resumingFromNewestWith(".metadata"),
          Layout.of("tensorflow", "(?!variables\\.)[^/]+\\.data-\\d{5}-of-\\d{5}")
              .withAdopt(
                  c ->
                      Optional.of(c)
                          .filter(
                              it ->
                                  c.names().stream()
                                      .anyMatch(
                                          name -> name.matches(".*\\.(index|data-\\d+-of-\\d+)"))))
              .withNamesProveSteps(true)
              .withCheck(Layouts::tensorFlow)
              .markedBy(".*\\.index")
              .following(
                  new Pointer(
                      "checkpoint",
                      Pattern.compile("(?m)^model_checkpoint_path:\\s*\"(.*)\""),
                      c ->
                          "model_checkpoint_path: \"%1$s\"\nall_model_checkpoint_paths: \"%1$s\"\n"
                              .formatted(c.name().replace("\\", "\\\\").replace("\"", "\\\"")))),
          Marian.LAYOUT,
          Layout.of("accelerate", "optimizer\\.bin|random_states_\\d+\\.pkl")
              .withCheckFirst(Layouts::accelerate),
          Layout.of("torch", ".*\\.(pt|pth|pth\\.tar|th|bin|tar)"));

  private Layouts() {}

  /** The names that {@code checkpoints.layout} accepts. */
  public static List<String> names() {
    return Stream.concat(
            Stream.of(CheckpointSpec.AUTO, CheckpointSpec.CUSTOM),
            ALL.stream().map(Layout::name).sorted())
        .toList();
  }

  public static boolean isCustom(CheckpointSpec spec) {
    return spec.layout().equalsIgnoreCase(CheckpointSpec.CUSTOM)
        || (spec.layout().equalsIgnoreCase(CheckpointSpec.AUTO) && spec.pattern() != null);
  }

  /** Those that the spec allows, in order of precedence. */
  public static List<Layout> of(CheckpointSpec spec) {
    List<Layout> named =
        ALL.stream().filter(l -> l.name().equalsIgnoreCase(spec.layout())).toList();
    if (named.isEmpty() && !spec.layout().equalsIgnoreCase(CheckpointSpec.AUTO)) {
      throw new BadInput(
          "checkpoints.layout: '%s' is not a layout; use one of %s"
              .formatted(spec.layout(), String.join(", ", names())));
    }
    return named.isEmpty() ? ALL : named;
  }

  private static void tensorFlow(Save save) {
    Torn.unless(!save.matching(".*\\.data-\\d+-of-\\d+").isEmpty(), "its data files are missing");
  }

  /** save_state writes the weights first, under these names, and the random states last. */
  private static void accelerate(Save save) {
    if (save.has("optimizer.bin")
        && (save.has("model.safetensors") || save.has("pytorch_model.bin"))) {
      save.writtenBefore("random_states_0.pkl", List.of("optimizer.bin"));
    }
  }
}
