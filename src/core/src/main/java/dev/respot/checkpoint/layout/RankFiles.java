package dev.respot.checkpoint.layout;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Save;
import java.util.List;
import java.util.regex.Pattern;

/** The files that DeepSpeed's and Megatron's ranks write side by side. */
final class RankFiles {
  private RankFiles() {}

  /** Gives the number of ZeRO optimizer shards: one for each process, or none without ZeRO. */
  static int deepSpeed(Save save, String folder) {
    String in = Pattern.quote(folder);
    Torn.unless(
        !save.matching(in + "[^/]*model_states\\.pt").isEmpty(),
        folder + "mp_rank_00_model_states.pt is missing");
    save.ranks(in + "mp_rank_(\\d{1,9})_model_states\\.pt", "the model state");
    int stage3 = save.ranks(in + "zero_pp_rank_(\\d{1,9})_.*model_states\\.pt", "the model state");
    int zero =
        save.ranks(in + "[^/]*zero_pp_rank_(\\d{1,9})_.*optim_states\\.pt", "the optimizer state");
    Torn.unless(
        stage3 == 0 || stage3 == zero,
        "it has model states of %d ranks and optimizer states of %d".formatted(stage3, zero));
    List<String> states = save.matching(in + "[^/]*_states\\.pt");
    save.require(states);
    // The folder is named after the step, so siblings can only compare what is inside it.
    states.forEach(name -> save.parts().add(name.substring(folder.length())));
    return zero;
  }

  static void megatron(Save save) {
    List<String> legacy = save.matching("mp_rank_[_\\d]+/.*\\.pt");
    if (legacy.isEmpty()) {
      String backend = save.file("metadata.json").json().path("sharded_backend").asText();
      save.require(backend.equals("zarr") ? List.of() : List.of(".metadata"));
    }
    save.ranks("mp_rank_(\\d{1,9})[_\\d]*/.*\\.pt", "the state");
    save.require(legacy.stream().map(name -> Tree.folderOf(name) + "model_optim_rng.pt").toList());
  }
}
