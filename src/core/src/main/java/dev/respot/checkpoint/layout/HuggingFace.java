package dev.respot.checkpoint.layout;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Save;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The Trainer of Hugging Face Transformers: plain, sharded, PEFT, FSDP and DeepSpeed. */
final class HuggingFace {
  private static final String STATE = "trainer_state.json";
  private static final String NO_OPTIMIZER =
      "optimizer.pt is missing, so training would go on with a fresh optimizer";
  private static final String WEIGHTS =
      "(model|pytorch_model(_fsdp)?|([^/]+/)?adapter_model)(-\\d+-of-\\d+)?\\.(safetensors|bin)";
  private static final String OPTIMIZER = "(rank\\d+-of-\\d+-)?optimizer\\.(pt|bin)";

  static final Layout LAYOUT =
      Layout.ofFolders(
              "huggingface",
              "(.*[-_])?checkpoint-\\d+|last-checkpoint",
              "trainer_state\\.json|training_args\\.bin|checkpoint-is-incomplete\\.txt",
              HuggingFace::check)
          .markedBy("trainer_state\\.json")
          .withListsFiles(true)
          .resumingFromNewestWith("")
          .withCompanions(HuggingFace::best);

  private HuggingFace() {}

  private static void check(Save save) {
    JsonNode state = save.file(STATE).json();
    if (!state.isMissingNode()) {
      Torn.unless(state.path("global_step").isIntegralNumber(), STATE + " gives no global_step");
      save.noteStep(state.path("global_step").asLong(), STATE);
    }
    if (!save.matching(WEIGHTS).isEmpty()
        && save.matching(OPTIMIZER + "|scheduler\\.pt|rng_state.*|(global_step|optimizer_)\\d+/.*")
            .isEmpty()) {
      throw Torn.ofOnlyWeights(NO_OPTIMIZER + "; turn off save_only_model");
    }
    int processes = save.ranks("rng_state_(\\d{1,9})\\.pth", "the random state");
    List<String> random =
        processes > 0 ? save.matching("rng_state_\\d+\\.pth") : List.of("rng_state.pth");
    save.require(random);
    save.parts().addAll(save.matching("rng_state_\\d+\\.pth"));
    List<String> data =
        new ArrayList<>(save.matching(WEIGHTS + "|" + OPTIMIZER + "|(scheduler|scaler)\\.pt"));
    Torn.unless(
        save.matching("(pytorch_)?model-\\d+-of-.*").isEmpty()
            || !save.matching(".*\\.index\\.json").isEmpty(),
        "the index of the weights is missing");
    List<String> engine = save.matching("global_step\\d+/.*");
    if (engine.isEmpty()) {
      Torn.unless(
          !save.matching(WEIGHTS).isEmpty() || save.hasFolder("pytorch_model_fsdp_0/"),
          "the weights are missing");
      // Trainer loads neither the optimizer nor the scheduler unless it has both, and says nothing.
      Torn.unless(
          !save.matching(OPTIMIZER).isEmpty() || save.hasFolder("optimizer_0/"),
          NO_OPTIMIZER + (save.has("scheduler.pt") ? "" : "; turn off save_only_model"));
      save.file("scheduler.pt");
    } else {
      int shards = RankFiles.deepSpeed(save, Tree.folderOf(engine.get(0)));
      Torn.unless(
          shards == 0 || shards >= processes,
          "it has the optimizer state of %d of its %d ranks".formatted(shards, processes));
      save.file("latest");
    }
    save.require(data);
    save.require(
        save.matching("([^/]+/)?(([^/]+_)?config|tokenizer|vocab|special_tokens_map)\\.json"));
    save.writtenBefore(STATE, data);
  }

  /** The best checkpoint so far, which load_best_model_at_end reads when training ends. */
  private static Map<String, Copy> best(Save save, Layout.Neighbours neighbours) {
    String best = Tree.nameOf(save.file(STATE).json().path("best_model_checkpoint").asText(""));
    Map<String, Copy> files = new TreeMap<>();
    neighbours.candidates().stream()
        .filter(other -> other.path().equals(save.candidate().parent() + best))
        .filter(other -> other.number() < requireNonNullElse(save.step(), -1L))
        .flatMap(other -> neighbours.newestWhole(other).stream())
        .forEach(whole -> whole.copies().forEach(copy -> files.putIfAbsent(copy.path(), copy)));
    return files;
  }
}
